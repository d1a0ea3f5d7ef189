/*
 * A probe() that prints the trace of the entry point that ENTRY names. With SIGNAL set, it takes
 * it in a handler on an alternate stack; with EARLY, once before main too. MAX limits the frames.
 * Frames of other modules are printed as "-", and a second line says where in those they lie.
 */
#define UNW_LOCAL_ONLY
#include <execinfo.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unwind.h>
#ifdef WITH_LIBUNWIND
#include <libunwind.h>
#endif

enum {
    MAX_FRAMES = 256,
    PAGE_SIZE = 4096
};

extern const char __ehdr_start[];
extern const char etext[];

static void *pcs[MAX_FRAMES];
static int count;
static int max = MAX_FRAMES;

static _Unwind_Reason_Code note_frame(struct _Unwind_Context *context, void *unused)
{
    (void)unused;
    if (count == max)
        return _URC_END_OF_STACK;
    pcs[count++] = (void *)_Unwind_GetIP(context);
    return _URC_NO_REASON;
}

#ifdef WITH_LIBUNWIND
static void step_through(void)
{
    unw_context_t context;
    unw_cursor_t cursor;
    unw_word_t word;
    char name[256];

    unw_getcontext(&context);
    unw_init_local(&cursor, &context);
    while (count < max && unw_step(&cursor) > 0) {
        unw_get_reg(&cursor, UNW_REG_IP, &word);
        pcs[count++] = (void *)word;
        if (unw_get_proc_name(&cursor, name, sizeof name, &word) == 0)
            printf("name: %s\n", name);
    }
}
#endif

static void print_trace(int unused)
{
    const char *entry = getenv("ENTRY");

    (void)unused;
    count = 0;
    if (getenv("MAX"))
        max = atoi(getenv("MAX"));
    if (strcmp(entry, "backtrace") == 0)
        count = backtrace(pcs, max);
    if (strcmp(entry, "_Unwind_Backtrace") == 0)
        printf("result: %d\n", _Unwind_Backtrace(note_frame, NULL));
#ifdef WITH_LIBUNWIND
    if (strcmp(entry, "unw_backtrace") == 0)
        count = unw_backtrace(pcs, max);
    if (strcmp(entry, "unw_step") == 0)
        step_through();
#endif
    printf("trace:");
    for (int i = 0; i < count; i++) {
        const char *pc = pcs[i];

        printf(pc > __ehdr_start && pc <= etext ? " %p" : " -", pcs[i]);
    }
    printf("\nwithin pages:");
    for (int i = 0; i < count; i++)
        printf(" %x", (unsigned)((uintptr_t)pcs[i] % PAGE_SIZE));
    printf("\n");
}

void probe(void)
{
    static char stack[64 * 1024];

    if (!getenv("SIGNAL")) {
        print_trace(0);
        return;
    }
    sigaltstack(&(stack_t){.ss_sp = stack, .ss_size = sizeof stack}, NULL);
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = print_trace, .sa_flags = SA_ONSTACK},
              NULL);
    raise(SIGUSR1);
}

static void trace_early(int argc, char **argv, char **environment)
{
    extern char **environ;

    (void)argc, (void)argv;
    environ = environment;
    if (getenv("EARLY"))
        print_trace(0);
}

/* This runs before the constructor of any library. */
__attribute__((section(".preinit_array"), used)) static __typeof__(trace_early) *early =
    trace_early;
