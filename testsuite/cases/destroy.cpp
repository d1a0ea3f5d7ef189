// A suspended chain is destroyed by a coroutine of another chain. Only the latter has awaiters.
// expect: destructor cancel supervise main
// expect: destructor cancel supervise main
// expect: destructor cancel supervise main
#include "task.h"

static int destroyed;

struct Witness {
    [[gnu::noinline]] ~Witness()
    {
        probe(); // @destructor
        destroyed++;
    }
};

// Code that destroys a frame may have the line of its co_await, so the marks must not see those.
#define AWAIT co_await

Task stuck()
{
    Witness witness;
    AWAIT std::suspend_always{};
    co_return 0;
}

Task waits(int depth)
{
    Witness witness;
    Task child = depth > 0 ? waits(depth - 1) : stuck();
    co_return AWAIT child;
}

// It outlives the tasks below it, so its line in a trace could only come from a false splice.
Task abandoned(Task &child)
{
    co_return co_await child;
}

Task cancel(std::coroutine_handle<> victim)
{
    co_await Pause{};
    victim.destroy(); // @cancel
    co_return destroyed;
}

Task supervise(std::coroutine_handle<> victim)
{
    co_return co_await cancel(victim); // @supervise
}

int main()
{
    Task victim = waits(1);
    Task owner = abandoned(victim);
    run_loop(owner.handle);
    run(supervise(victim.handle), 3); // @main
    victim.handle = {};
    return 0;
}
