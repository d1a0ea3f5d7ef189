// Promises queue themselves as they are made, and the final suspend destroys the frame. The job
// that a promise points at does not await it.
// expect: job main
// expect: job main
#include "task.h"

struct Job {
    struct Destroy : std::suspend_always {
        void await_suspend(std::coroutine_handle<> done) noexcept { done.destroy(); }
    };

    struct promise_type {
        static inline promise_type *head;
        promise_type *link = head;

        promise_type() { head = this; }
        Job get_return_object() { return {}; }
        std::suspend_always initial_suspend() noexcept { return {}; }
        Destroy final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { abort(); }
    };
};

Job job()
{
    probe(); // @job
    co_return;
}

int main()
{
    using Promise = Job::promise_type;

    job();
    job();
    while (Promise *ready = Promise::head) {
        Promise::head = ready->link;
        run_loop(std::coroutine_handle<Promise>::from_promise(*ready)); // @main
    }
    return 0;
}
