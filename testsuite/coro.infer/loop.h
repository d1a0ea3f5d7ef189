// The event loop and the plain task that these programs share. Every data member's name, here and
// in them, ends in an underscore, so that a test can rename them all.
#ifndef INFER_LOOP_H
#define INFER_LOOP_H

#include <coroutine>
#include <deque>
#include <stdlib.h>
#include <utility>

extern "C" void probe();

using Handle = std::coroutine_handle<>;

inline std::deque<Handle> ready;

// Suspends until the loop resumes it, so that none of its awaiters is on the native stack.
struct Yield : std::suspend_always {
    void await_suspend(Handle waiting) { ready.push_back(waiting); }
};

[[gnu::noinline]] inline void run_loop()
{
    while (!ready.empty()) {
        Handle first = ready.front();
        ready.pop_front();
        first.resume();
    }
}

// A final suspend that calls the promise's finish(), and transfers to what that returns, if any.
struct Finish : std::suspend_always {
    template <class Promise> auto await_suspend(std::coroutine_handle<Promise> done) noexcept
    {
        return done.promise().finish();
    }
};

// The dull part of a lazy coroutine type: it owns the frame, and `Hooks` does the rest.
template <class Hooks> struct Lazy {
    struct promise_type : Hooks {
        using Hooks::Hooks;

        Lazy get_return_object() { return Lazy(Typed::from_promise(*this)); }
        std::suspend_always initial_suspend() noexcept { return {}; }
        Finish final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { abort(); }
    };
    using Typed = std::coroutine_handle<promise_type>;

    explicit Lazy(Typed own) : handle_(own) {}
    Lazy(Lazy &&other) noexcept : handle_(std::exchange(other.handle_, {})) {}
    ~Lazy()
    {
        if (handle_)
            handle_.destroy();
    }

    promise_type &promise() const { return handle_.promise(); }
    bool await_ready() { return false; }
    auto await_suspend(Handle waiting) { return promise().attach(waiting, handle_); }
    void await_resume() {}

    Typed handle_;
};

struct Transfer {
    Handle awaiter_ = std::noop_coroutine();

    Handle attach(Handle waiting, Handle own)
    {
        awaiter_ = waiting;
        return own;
    }
    Handle finish() { return awaiter_; }
};

using Task = Lazy<Transfer>;

// Starts at once, and frees itself.
struct Detached {
    struct promise_type {
        Detached get_return_object() { return {}; }
        std::suspend_never initial_suspend() noexcept { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { abort(); }
    };
};

template <class AnyTask> void run(AnyTask task)
{
    ready.push_back(task.handle_);
    run_loop();
    if (!task.handle_.done())
        abort();
}

#endif
