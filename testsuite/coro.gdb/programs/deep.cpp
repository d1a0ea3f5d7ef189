// Calls probe from a coroutine that has as many awaiters as the first argument says. With a second
// argument, it is a function that has as many callers.
#include "../../cases/task.h"

extern "C" [[gnu::noinline]] void probe()
{
    asm volatile("");
}

Task descend(int depth)
{
    // Unoptimized GCC would keep every hand-over on the native stack.
    co_await Pause{};
    if (depth == 0) {
        probe();
        co_return 0;
    }
    co_return co_await descend(depth - 1) + 1; // @descend
}

[[gnu::noinline]] int recurse(int depth)
{
    if (depth == 0) {
        probe();
        return 0;
    }

    volatile int below = recurse(depth - 1);

    return below + depth;
}

int main(int count, char **arguments)
{
    int depth = atoi(arguments[1]);

    if (count > 2)
        return recurse(depth) == 0;
    run(descend(depth), depth);
}
