// Eager tasks. In the first stretch the caller is on the native stack, and shows once. After a
// suspension it is spliced, and so it is when a finished task resumes its awaiter inline.
// expect: first call begin start
// expect: resumed middle top main
// expect: first recall top main
// expect: resumed again top main
// expect: last main
#include "../cases/task.h"

struct Eager {
    struct promise_type;
    using Handle = std::coroutine_handle<promise_type>;

    struct ResumeInline {
        bool await_ready() noexcept { return false; }
        void await_suspend(Handle done) noexcept
        {
            if (std::coroutine_handle<> awaiter = done.promise().continuation)
                awaiter.resume();
        }
        void await_resume() noexcept {}
    };

    struct promise_type {
        std::coroutine_handle<> continuation;

        Eager get_return_object() { return Eager(Handle::from_promise(*this)); }
        std::suspend_never initial_suspend() noexcept { return {}; }
        ResumeInline final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { abort(); }
    };

    explicit Eager(Handle own) : handle(own) {}
    Eager(const Eager &) = delete;
    ~Eager() { handle.destroy(); }

    bool await_ready() { return handle.done(); }
    void await_suspend(std::coroutine_handle<> waiting) { handle.promise().continuation = waiting; }
    void await_resume() {}

    Handle handle;
};

Eager leaf()
{
    probe(); // @first
    co_await Pause();
    probe(); // @resumed
}

Eager middle()
{
    Eager first = leaf();  // @call
    co_await first;        // @middle
    Eager second = leaf(); // @recall
    co_await second;       // @again
}

Eager top()
{
    Eager task = middle(); // @begin
    co_await task;         // @top
    probe();               // @last
}

int main()
{
    Eager task = top(); // @start
    run_loop(paused);   // @main
    return task.handle.done() ? 0 : 1;
}
