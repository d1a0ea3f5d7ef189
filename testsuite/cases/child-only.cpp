// The promise's one handle leads to its child, which must never show as its awaiter.
// expect: parent main
// expect: child main
#include "task.h"

struct Job {
    struct promise_type {
        std::coroutine_handle<> child;

        Job get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend() noexcept { return {}; }
        std::suspend_always final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { abort(); }
    };

    std::coroutine_handle<promise_type> handle;
};

// Keeps a job as the awaiting coroutine's child, and goes on without suspending.
struct Adopt {
    Job job;

    bool await_ready() { return false; }
    bool await_suspend(std::coroutine_handle<Job::promise_type> owner)
    {
        owner.promise().child = job.handle;
        return false;
    }
    void await_resume() {}
};

// Not inlined: clang 19 for AArch64 would move the frames into main, and never fill them.
[[gnu::noinline]] Job child()
{
    co_await std::suspend_always{};
    probe(); // @child
}

[[gnu::noinline]] Job parent(Job started)
{
    co_await Adopt{started};
    probe(); // @parent
}

int main()
{
    Job inner = child();
    inner.handle.resume();
    Job outer = parent(inner);
    std::coroutine_handle<> order[] = {outer.handle, inner.handle};
    for (std::coroutine_handle<> job : order) {
        run_loop(job); // @main
        job.destroy();
    }
    return 0;
}
