// A resume point in an inlined await_resume, as where the optimiser leaves no other instruction on
// the co_await line. The directive puts it there whatever the compiler's version.
#include "burn.h"
#include "task.hpp"

struct Awaiter {
    Task<> &task;

    bool await_ready() { return false; }
    auto await_suspend(std::coroutine_handle<> awaiter) { return task.await_suspend(awaiter); }
    void await_resume() { asm volatile("nop; .cfi_coroutine_resume_point 4"); }
};

Task<> inner()
{
    burn(0.2);
    co_return;
}

Task<> outer(Awaiter child)
{
    co_await child;
}

int main()
{
    Task<> child = inner();
    outer({child}).run();
}
