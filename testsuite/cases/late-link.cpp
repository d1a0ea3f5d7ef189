// A parent starts its child in await_suspend, and only then stores itself as the awaiter. In that
// first stretch the child leads nowhere, but the parent's own awaiters still show.
// expect: started middle top main
// expect: resumed middle top main
#include "task.h"

struct StartThenLink {
    Task child;

    bool await_ready() { return false; }
    bool await_suspend(std::coroutine_handle<> waiting)
    {
        child.handle.resume();
        child.handle.promise().continuation = waiting;
        return !child.handle.done();
    }
    int await_resume() { return child.await_resume(); }
};

Task leaf()
{
    probe(); // @started
    co_await Pause{};
    probe(); // @resumed
    co_return 1;
}

Task middle()
{
    co_await Pause{};
    StartThenLink start{leaf()};
    co_return co_await start; // @middle
}

Task top()
{
    co_return co_await middle(); // @top
}

int main()
{
    run(top(), 1); // @main
    return 0;
}
