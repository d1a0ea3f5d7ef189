// The final suspend resumes the next job of a run queue, which does not await this one.
// expect: first main
// expect: second main
#include "task.h"

struct Entry {
    Entry *next;
    std::coroutine_handle<> job;
};

struct Queue {
    Entry *head = nullptr;

    std::coroutine_handle<> pop()
    {
        Entry *entry = head;
        if (!entry)
            return std::noop_coroutine();
        head = entry->next;
        return entry->job;
    }
};

struct Job {
    struct promise_type;
    using Handle = std::coroutine_handle<promise_type>;

    struct RunNext : std::suspend_always {
        std::coroutine_handle<> await_suspend(Handle done) noexcept
        {
            return done.promise().queue->pop();
        }
    };

    struct promise_type {
        Queue *queue;

        explicit promise_type(Queue &owner) : queue(&owner) {}
        Job get_return_object() { return {Handle::from_promise(*this)}; }
        std::suspend_always initial_suspend() noexcept { return {}; }
        RunNext final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { abort(); }
    };

    Handle handle;
};

Job first(Queue &)
{
    probe(); // @first
    co_return;
}

Job second(Queue &)
{
    probe(); // @second
    co_return;
}

int main()
{
    Queue queue;
    Entry last = {nullptr, second(queue).handle};
    Entry front = {&last, first(queue).handle};
    queue.head = &front;
    run_loop(queue.pop()); // @main
    front.job.destroy();
    last.job.destroy();
    return 0;
}
