// GCC loads a suspend index into a scratch register before a call, if it knows that the callee
// leaves that register alone (-fipa-ra). Each co_await must still get its own line.
// expect: leaf first main
// expect: leaf second main
// expect: leaf third main
#include "task.h"

volatile unsigned sink;

[[gnu::noinline]] static unsigned triple(unsigned value)
{
    sink = value;
    return value * 3;
}

// Awaits a task that exists already, so that nothing is called between triple() and the suspension.
struct Borrowed : std::suspend_always {
    Task &task;

    Task::Handle await_suspend(Task::Handle waiting) { return task.await_suspend(waiting); }
};

[[gnu::noinline]] Task leaf()
{
    probe(); // @leaf
    co_return 0;
}

[[gnu::noinline]] Task waits_thrice(unsigned value, Task &first, Task &second, Task &third)
{
    value += triple(value);
    co_await Borrowed{{}, first}; // @first
    value += triple(value + 1);
    co_await Borrowed{{}, second}; // @second
    value += triple(value + 2);
    co_await Borrowed{{}, third}; // @third
    sink = value;
    co_return 0;
}

int main()
{
    Task leaves[] = {leaf(), leaf(), leaf()};

    run(waits_thrice(sink, leaves[0], leaves[1], leaves[2]), 0); // @main
    return 0;
}
