// Two parents await one busy leaf, for three parts of the time and for one.
// Usage: two-parents SECONDS. It says "ready", and begins at a line or the end of its input.
#include <cmath>
#include <cstdio>
#include <cstdlib>

#include "burn.h"
#include "task.hpp"

Task<> leaf(double seconds)
{
    burn(seconds); // @leaf
    co_return;
}

Task<> heavy_parent(double seconds)
{
    co_await leaf(seconds); // @heavy
}

Task<> light_parent(double seconds)
{
    co_await leaf(seconds); // @light
}

// Long turns, which even a recorder that seldom gets the processor cannot mix up.
Task<> both(double seconds)
{
    const double part = 0.05;

    for (long turns = std::lround(seconds / (4 * part)); turns > 0; turns--) {
        co_await heavy_parent(3 * part);
        co_await light_parent(part);
    }
}

int main(int, char **argv)
{
    std::puts("ready");
    std::fflush(stdout);
    std::getchar();
    both(std::atof(argv[1])).run();
}
