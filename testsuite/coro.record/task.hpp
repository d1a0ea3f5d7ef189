// A lazy task that hands over to its awaiter when it ends. The tag only lengthens its name.
#pragma once

#include <coroutine>
#include <exception>

template <class Tag = void> class Task
{
public:
    struct promise_type;
    using Handle = std::coroutine_handle<promise_type>;

    struct HandBack : std::suspend_always {
        std::coroutine_handle<> await_suspend(Handle done) noexcept
        {
            return done.promise().awaiter;
        }
    };

    struct promise_type {
        std::coroutine_handle<> awaiter = std::noop_coroutine();

        Task get_return_object() { return Task(Handle::from_promise(*this)); }
        std::suspend_always initial_suspend() noexcept { return {}; }
        HandBack final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { std::terminate(); }
    };

    Task(const Task &) = delete;
    ~Task() { handle.destroy(); }

    bool await_ready() { return false; }
    Handle await_suspend(std::coroutine_handle<> awaiter)
    {
        handle.promise().awaiter = awaiter;
        return handle;
    }
    void await_resume() {}

    void run() { handle.resume(); }

private:
    explicit Task(Handle own) : handle(own) {}
    Handle handle;
};
