// The final suspend resumes nothing: a loop continues the parent of each task that is done.
// expect: leaf middle top main
#include "task.h"

struct Step {
    struct promise_type;
    using Handle = std::coroutine_handle<promise_type>;

    struct promise_type {
        Handle parent;

        Step get_return_object() { return {Handle::from_promise(*this)}; }
        std::suspend_always initial_suspend() noexcept { return {}; }
        std::suspend_always final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { abort(); }
    };

    bool await_ready() { return false; }
    void await_suspend(Handle waiting)
    {
        handle.promise().parent = waiting;
        next = handle;
    }
    void await_resume() { handle.destroy(); }

    Handle handle;
    static inline Handle next;
};

Step leaf()
{
    probe(); // @leaf
    co_return;
}

Step middle()
{
    co_await leaf(); // @middle
}

Step top()
{
    co_await middle(); // @top
}

[[gnu::noinline]] void drive(Step::Handle task)
{
    while (task) {
        task.resume();
        task = task.done() ? task.promise().parent : Step::next;
    }
}

int main()
{
    Step first = top();
    drive(first.handle); // @main
    first.handle.destroy();
    return 0;
}
