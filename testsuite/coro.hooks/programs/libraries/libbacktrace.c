/* libbacktrace's addresses, then its own text. */
#include <backtrace.h>
#include <inttypes.h>

static int print_pc(void *unused, uintptr_t pc)
{
    (void)unused;
    printf("pc %#" PRIxPTR "\n", pc + 1);
    return 0;
}

void probe(void)
{
    struct backtrace_state *state = backtrace_create_state(NULL, 0, NULL, NULL);

    backtrace_simple(state, 0, print_pc, NULL, NULL);
    backtrace_print(state, 0, stdout);
}
