// A promise releases its shared state after it has resumed the waiter. That is a virtual call, and
// the program has a virtual function that does wake a coroutine. The chain must still be complete.
#include "loop.h"

#include <condition_variable>
#include <memory>
#include <sframe-coro.h>
#include <stdio.h>
#include <thread>

struct State {
    std::exception_ptr error_;
    std::condition_variable done_;
    Handle waiter_;
};

struct Future : std::suspend_always {
    struct promise_type {
        std::shared_ptr<State> state_ = std::make_shared<State>();

        Future get_return_object() { return {{}, state_}; }
        std::suspend_never initial_suspend() noexcept { return {}; }
        std::suspend_never final_suspend() noexcept
        {
            if (Handle waiter = std::exchange(state_->waiter_, {}))
                waiter.resume();
            return {};
        }
        void return_void() {}
        void unhandled_exception() { abort(); }
    };

    void await_suspend(Handle waiting) { state_->waiter_ = waiting; }

    std::shared_ptr<State> state_;
};

struct PostFromThread : std::suspend_always {
    void await_suspend(Handle waiting)
    {
        std::thread([waiting] { ready.push_back(waiting); }).join();
    }
};

[[gnu::noinline]] static void print_chain()
{
    sframe_coro_cursor cursor;
    sframe_coro_frame frame = {.size = sizeof frame};
    int awaiters = 0;

    sframe_coro_start(&cursor, nullptr);
    while (sframe_coro_next(&cursor, &frame))
        awaiters += frame.kind == SFRAME_CORO_KIND_AWAITER;
    printf("%d awaiter, %s\n", awaiters, sframe_coro_end_name(sframe_coro_splice_end(&cursor)));
}

Future inner()
{
    co_await PostFromThread{};
    print_chain();
}

Future outer()
{
    co_await inner();
}

int main()
{
    Future future = outer();

    run_loop();
    return 0;
}
