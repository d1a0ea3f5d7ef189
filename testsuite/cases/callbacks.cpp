// Traces from under libc: in qsort's callback, and in signal handlers on either stack.
// expect: compare sort top main
// expect: handler raise top main
// expect: handler raise top main
#include <signal.h>

#include "task.h"

static volatile sig_atomic_t handled;

static int compare(const void *left, const void *right)
{
    // ASan's qsort compares each pair once more.
    static bool has_probed;
    if (!has_probed)
        probe(); // @compare
    has_probed = true;
    return *static_cast<const int *>(left) - *static_cast<const int *>(right);
}

static void handle_signal(int)
{
    probe(); // @handler
    handled = handled + 1;
}

Task leaf()
{
    co_await Pause{};
    int pair[] = {2, 1};
    qsort(pair, 2, sizeof pair[0], compare); // @sort
    for (int signal = SIGUSR1; handled < 2; signal = SIGUSR2)
        raise(signal); // @raise
    co_return pair[0];
}

Task top()
{
    co_return 1 + co_await leaf(); // @top
}

int main()
{
    static char memory[1 << 17];
    stack_t alternate = {memory, 0, sizeof memory};
    sigaltstack(&alternate, nullptr);

    struct sigaction action = {};
    action.sa_handler = handle_signal;
    sigaction(SIGUSR1, &action, nullptr);
    action.sa_flags = SA_ONSTACK;
    sigaction(SIGUSR2, &action, nullptr);

    run(top(), 2); // @main
    return 0;
}
