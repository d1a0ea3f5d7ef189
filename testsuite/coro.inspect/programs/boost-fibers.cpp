// Boost.Fiber: fibers that wait on a channel, some of them after waiting somewhere deeper or
// shallower before; one inside a coroutine; ten that have finished; and main, which joins.
#include <boost/fiber/all.hpp>

#include "../../cases/task.h"
#include "hang.h"

namespace fibers = boost::fibers;

fibers::buffered_channel<int> silent(2);
volatile int progress;

[[gnu::noinline]] void take_job(int worker)
{
    volatile int ticket = worker * 11;

    progress = silent.value_pop(); // @take
    progress = ticket;
}

// The buffer is never written, so whatever was on the stack before stays there.
template <class Wait> [[gnu::noinline]] void below_buffer(Wait wait)
{
    char buffer[8192];

    asm volatile("" : : "r"(buffer) : "memory");
    wait(); // @buffer
    asm volatile("" : : "r"(buffer) : "memory");
}

[[gnu::noinline]] void rest()
{
    boost::this_fiber::yield();
    progress = 1;
}

void deep_then_shallow()
{
    below_buffer([] { rest(); });
    take_job(1); // @shallow
    progress = 2;
}

void shallow_then_deep()
{
    rest();
    below_buffer([] { take_job(2); }); // @deep
    progress = 3;
}

Task blocking_child()
{
    co_await Pause{};
    take_job(3); // @child
    co_return 0;
}

Task parent()
{
    co_return co_await blocking_child(); // @parent
}

int main()
{
    fibers::fiber first(deep_then_shallow);
    fibers::fiber second(shallow_then_deep);
    fibers::fiber third([] { run(parent(), 0); }); // @third
    fibers::fiber brief[10];

    for (fibers::fiber &fiber : brief)
        fiber = fibers::fiber(rest);
    for (fibers::fiber &fiber : brief)
        fiber.join();
    announce();
    first.join(); // @main
    abort();
}
