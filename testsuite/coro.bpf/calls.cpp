// One coroutine makes short system calls for 98% of the time, and another computes for the rest.
// Usage: calls SECONDS. It says "ready", begins at a line or the end of its input, and prints the
// share that it measured itself.
#include <cstdio>
#include <cstdlib>
#include <unistd.h>

#include "../coro.record/burn.h"
#include "../coro.record/task.hpp"

static double in_calls;
static double in_all;

Task<> call_kernel(double seconds)
{
    for (double end = thread_seconds() + seconds; thread_seconds() < end;) {
        for (int i = 0; i < 100; i++)
            getppid();
    }
    co_return;
}

Task<> compute(double seconds)
{
    burn(seconds);
    co_return;
}

Task<> serve(double seconds)
{
    const int turns = 7;

    for (int turn = 0; turn < turns; turn++) {
        double start = thread_seconds();

        co_await call_kernel(0.98 * seconds / turns);
        in_calls += thread_seconds() - start;
        co_await compute(0.02 * seconds / turns);
        in_all += thread_seconds() - start;
    }
}

int main(int, char **argv)
{
    std::puts("ready");
    std::fflush(stdout);
    std::getchar();
    serve(std::atof(argv[1])).run();
    std::printf("share %f\n", 100 * in_calls / in_all);
}
