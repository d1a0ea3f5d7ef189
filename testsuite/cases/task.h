// The task type and the event loop that the marked programs share.
#ifndef CASES_TASK_H
#define CASES_TASK_H

#include <coroutine>
#include <stdlib.h>

extern "C" void probe();

// A final suspend that resumes whatever the promise names.
struct HandBack {
    bool await_ready() noexcept { return false; }
    template <class Promise>
    std::coroutine_handle<> await_suspend(std::coroutine_handle<Promise> done) noexcept
    {
        return done.promise().awaiter();
    }
    void await_resume() noexcept {}
};

// A promise derives from a link type, which says where its awaiter is kept.
struct PlainLink {
    std::coroutine_handle<> continuation = std::noop_coroutine();

    std::coroutine_handle<> awaiter() const { return continuation; }
    template <class Awaiter> void attach(Awaiter waiting, std::coroutine_handle<>)
    {
        continuation = waiting;
    }
};

struct Failure {
    int code;
};

// A lazy task that gives an int, or passes a Failure on to its awaiter.
template <class Link> class BasicTask
{
public:
    struct promise_type;
    using Handle = std::coroutine_handle<promise_type>;

    struct promise_type : Link {
        int value = 0;
        bool failed = false;

        BasicTask get_return_object() { return BasicTask(Handle::from_promise(*this)); }
        std::suspend_always initial_suspend() noexcept { return {}; }
        HandBack final_suspend() noexcept { return {}; }
        void return_value(int result) { value = result; }
        void unhandled_exception() { failed = true; }
    };

    BasicTask(BasicTask &&other) noexcept : handle(other.handle) { other.handle = {}; }
    ~BasicTask()
    {
        if (handle)
            handle.destroy();
    }

    bool await_ready() { return false; }
    template <class Promise> Handle await_suspend(std::coroutine_handle<Promise> waiting)
    {
        handle.promise().attach(waiting, handle);
        return handle;
    }
    int await_resume()
    {
        if (handle.promise().failed)
            throw Failure{1};
        return handle.promise().value;
    }

    Handle handle;

private:
    explicit BasicTask(Handle own) : handle(own) {}
};

using Task = BasicTask<PlainLink>;

// The one coroutine that waits for the loop.
inline std::coroutine_handle<> paused;

// Suspends until the loop resumes it, so that none of its awaiters is on the native stack.
struct Pause {
    bool await_ready() { return false; }
    void await_suspend(std::coroutine_handle<> waiting) { paused = waiting; }
    void await_resume() {}
};

[[gnu::noinline]] inline void run_loop(std::coroutine_handle<> first)
{
    paused = first;
    while (std::coroutine_handle<> next = paused) {
        paused = {};
        next.resume();
    }
}

// Runs a task to its end, and aborts unless it gives the expected value.
template <class AnyTask> void run(AnyTask task, int expected)
{
    run_loop(task.handle);
    if (!task.handle.done() || task.await_resume() != expected)
        abort();
}

#endif
