// Prints, for several stacks, the nanoseconds for a throw that is caught one frame up, for one
// trace from the same place, and for the two in turn. It is run with and without the hooks.
#include "../../testsuite/cases/task.h"
#include "../reader/timing.h"

#include <sframe-coro.h>

constexpr int repeats = 50;
static volatile int work;

[[gnu::noinline]] static void fail()
{
    throw 0;
}

[[gnu::noinline]] static void trace()
{
    void *pcs[128];

    work = sframe_coro_backtrace(pcs, 128);
}

[[gnu::noinline]] static void trace_and_fail()
{
    trace();
    throw 0;
}

[[gnu::noinline]] static double time_round(void (*action)())
{
    double start = now_ns();

    for (int i = 0; i < repeats; i++) {
        try {
            action();
        } catch (int) {
            work = 0;
        }
    }
    return (now_ns() - start) / repeats;
}

[[gnu::noinline]] static void measure(const char *stack)
{
    double throw_ns = 1e9;
    double trace_ns = 1e9;
    double both_ns = 1e9;

    for (int round = 0; round < ROUNDS; round++) {
        throw_ns = least(throw_ns, time_round(fail));
        trace_ns = least(trace_ns, time_round(trace));
        both_ns = least(both_ns, time_round(trace_and_fail));
    }
    printf("%s\t%.0f\t%.0f\t%.0f\n", stack, throw_ns, trace_ns, both_ns);
}

[[gnu::noinline]] static void under_frames(int count, const char *stack)
{
    if (count == 0)
        measure(stack);
    else
        under_frames(count - 1, stack);
    work = count;
}

static Task under_awaiters(int count, const char *stack)
{
    if (count > 0)
        co_return co_await under_awaiters(count - 1, stack);
    co_await Pause{};
    measure(stack);
    co_return 0;
}

int main() // NOLINT(bugprone-exception-escape): each throw is caught
{
    under_frames(0, "shallow");
    under_frames(30, "30 native frames");
    under_frames(100, "100 native frames");
    run(under_awaiters(2, "2 awaiters"), 0);
    run(under_awaiters(10, "10 awaiters"), 0);
}
