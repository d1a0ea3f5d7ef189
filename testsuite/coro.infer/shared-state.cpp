// The awaiter lives in a state that promise and future share, under a status word.
// expect: variant in_union in_word in_bits top main
// expect: abandoned main
#include "loop.h"

#include <atomic>
#include <memory>
#include <mutex>
#include <stdint.h>
#include <variant>

// An eager coroutine that frees itself. `in_return` says whether co_return or the final suspend
// hands the result over.
template <class State, bool in_return = false> struct Future {
    struct Publish : std::suspend_always {
        template <class Promise> void await_suspend(std::coroutine_handle<Promise> done) noexcept
        {
            std::shared_ptr<State> state = std::move(done.promise().state_);
            done.destroy();
            state->set(1);
        }
    };

    struct promise_type {
        std::shared_ptr<State> state_ = std::make_shared<State>();

        Future get_return_object() { return {state_}; }
        std::suspend_never initial_suspend() noexcept { return {}; }
        std::conditional_t<in_return, std::suspend_never, Publish> final_suspend() noexcept
        {
            return {};
        }
        void return_value(int result)
        {
            if (in_return)
                state_->set(result);
        }
        void unhandled_exception() { abort(); }
    };

    bool await_ready() { return false; }
    bool await_suspend(Handle waiting) { return state_->wait(waiting); }
    void await_resume() {}

    std::shared_ptr<State> state_;
};

struct InVariant {
    std::mutex lock_;
    std::variant<std::monostate, Handle, long> content_;

    bool wait(Handle waiting)
    {
        std::lock_guard guard(lock_);
        if (content_.index() != 0)
            return false;
        content_ = waiting;
        return true;
    }
    void set(long result)
    {
        Handle waiting;
        {
            std::lock_guard guard(lock_);
            if (Handle *found = std::get_if<Handle>(&content_))
                waiting = *found;
            content_ = result;
        }
        if (waiting)
            waiting.resume();
    }
};

struct InUnion {
    enum Status {
        EMPTY,
        WAITING,
        CALLING,
        READY
    };

    std::atomic<Status> status_ = EMPTY;
    long result_ = 0;
    union {
        Handle waiter_;
        void (*callback_)();
    };

    InUnion() {}
    bool wait(Handle waiting)
    {
        Status expected = EMPTY;
        waiter_ = waiting;
        return status_.compare_exchange_strong(expected, WAITING);
    }
    void set(long result)
    {
        result_ = result;
        switch (status_.exchange(READY)) {
        case WAITING:
            waiter_.resume();
            break;
        case CALLING:
            callback_();
            break;
        default:
            break;
        }
    }
};

// The status word is the handle itself, or 0 or 1.
struct InWord {
    long result_ = 0;
    std::atomic<uintptr_t> word_ = 0;

    bool wait(Handle waiting)
    {
        uintptr_t expected = 0;
        return word_.compare_exchange_strong(expected, (uintptr_t)waiting.address());
    }
    void set(long result)
    {
        result_ = result;
        if (uintptr_t old = word_.exchange(1); old > 1)
            ready.push_back(Handle::from_address((void *)old));
    }
};

struct UnderBits {
    static constexpr unsigned HAS_RESULT = 1, HAS_WAITER = 2;

    std::atomic<unsigned> bits_ = 0;
    long result_ = 0;
    Handle waiter_;

    bool wait(Handle waiting)
    {
        waiter_ = waiting;
        return !(bits_.fetch_or(HAS_WAITER) & HAS_RESULT);
    }
    void set(long result)
    {
        result_ = result;
        if (bits_.fetch_or(HAS_RESULT) & HAS_WAITER)
            waiter_.resume();
    }
};

Future<InVariant, true> variant()
{
    co_await Yield{};
    probe(); // @variant
    co_return 1;
}

Future<InUnion> in_union()
{
    co_await variant(); // @in_union
    co_return 1;
}

Future<InWord, true> in_word()
{
    co_await in_union(); // @in_word
    co_return 1;
}

Future<UnderBits> in_bits()
{
    co_await in_word(); // @in_bits
    co_return 1;
}

Task top()
{
    co_await in_bits(); // @top
}

Future<InUnion> abandoned()
{
    co_await Yield{};
    probe(); // @abandoned
    co_return 1;
}

Future<InUnion> slow()
{
    co_await Yield{};
    co_await Yield{};
    co_await Yield{};
    co_return 1;
}

// After a time-out its handle stays in the first state, and it waits at the same co_await again.
Task impatient(Future<InUnion> *futures)
{
    for (int i = 0; i < 2; i++)
        co_await futures[i];
}

int main()
{
    run(top()); // @main

    Future<InUnion> futures[] = {abandoned(), slow()};
    Task task = impatient(futures);
    task.handle_.resume();
    futures[0].state_->status_ = InUnion::EMPTY;
    run(std::move(task)); // @main
    return 0;
}
