// Does a fixed amount of work under many awaiters, and prints the CPU seconds that it took.
// Usage: deep AWAITERS. It says "ready", and begins at a line or the end of its input.
#include <cstdio>
#include <cstdlib>

#include "burn.h"
#include "task.hpp"

Task<> nest(int depth)
{
    if (depth > 0) {
        co_await nest(depth - 1);
        co_return;
    }
    for (long i = 0; i < 600'000'000; i++)
        asm volatile("");
}

int main(int, char **argv)
{
    std::puts("ready");
    std::fflush(stdout);
    std::getchar();
    nest(std::atoi(argv[1])).run();
    std::printf("took %f\n", thread_seconds());
}
