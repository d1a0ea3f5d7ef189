// Tasks that call resume() in await_suspend: the parent to start its child, and the finished child
// to continue its parent. Each coroutine shows once, whether it is on the native stack or not.
// expect: started middle top main
// expect: resumed middle top main
// expect: continued top main
// expect: finished main
#include "task.h"

struct Direct {
    struct promise_type;
    using Handle = std::coroutine_handle<promise_type>;

    struct Continue {
        bool await_ready() noexcept { return false; }
        void await_suspend(Handle done) noexcept
        {
            if (std::coroutine_handle<> waiting = done.promise().waiting)
                waiting.resume();
        }
        void await_resume() noexcept {}
    };

    struct promise_type {
        std::coroutine_handle<> waiting;

        Direct get_return_object() { return Direct(Handle::from_promise(*this)); }
        std::suspend_always initial_suspend() noexcept { return {}; }
        Continue final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { abort(); }
    };

    explicit Direct(Handle own) : handle(own) {}
    Direct(const Direct &) = delete;
    ~Direct() { handle.destroy(); }

    bool await_ready() { return false; }
    void await_suspend(std::coroutine_handle<> waiting)
    {
        handle.promise().waiting = waiting;
        handle.resume();
    }
    void await_resume() {}

    Handle handle;
};

Direct leaf()
{
    probe(); // @started
    co_await Pause{};
    probe(); // @resumed
}

Direct middle()
{
    co_await leaf(); // @middle
    probe();         // @continued
}

Direct top()
{
    co_await middle(); // @top
    probe();           // @finished
}

int main()
{
    Direct task = top();
    run_loop(task.handle); // @main
    return task.handle.done() ? 0 : 1;
}
