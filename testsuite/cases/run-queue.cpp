// The promise's one pointer chains it in a run queue: at the tail for one type of job, and at the
// head for the other. The job that it points at does not await this one.
// expect: appended main
// expect: appended main
// expect: pushed main
// expect: pushed main
#include "task.h"

template <bool appends> struct Job {
    struct promise_type {
        promise_type *link = nullptr;

        Job get_return_object() { return {}; }
        std::suspend_never initial_suspend() noexcept { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { abort(); }
    };

    using Handle = std::coroutine_handle<promise_type>;

    struct Queue {
        promise_type *head = nullptr;
        promise_type *tail = nullptr;

        [[gnu::noinline]] void drain()
        {
            while (promise_type *job = head) {
                head = job->link;
                Handle::from_promise(*job).resume();
            }
        }
    };

    struct Yield : std::suspend_always {
        Queue *queue;

        void await_suspend(Handle waiting)
        {
            promise_type *job = &waiting.promise();
            if (!appends) {
                job->link = queue->head;
                queue->head = job;
            } else if (queue->tail) {
                queue->tail->link = job;
            } else {
                queue->head = job;
            }
            queue->tail = job;
        }
    };
};

Job<true> appended(Job<true>::Queue &queue)
{
    co_await Job<true>::Yield{{}, &queue};
    probe(); // @appended
}

Job<false> pushed(Job<false>::Queue &queue)
{
    co_await Job<false>::Yield{{}, &queue};
    probe(); // @pushed
}

template <class Queue, class Start> void run_two(Start start)
{
    Queue queue;
    start(queue);
    start(queue);
    queue.drain();
}

int main()
{
    run_two<Job<true>::Queue>(appended); // @main
    run_two<Job<false>::Queue>(pushed);  // @main
    return 0;
}
