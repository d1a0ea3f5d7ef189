// Each coroutine that is probed can reach another, and wakes it as it ends. None is awaited by it,
// but for the last two, whose true awaiters lie beside a decoy.
// expect: job main
// expect: job main
// expect: yielder main
// expect: yielder main
// expect: scheduled main
// expect: scheduled main
// expect: scheduled main
// expect: scheduled main
// expect: scheduled main
// expect: scheduled main
// expect: scheduled main
// expect: scheduled main
// expect: signaller main
// expect: owner main
// expect: relayed main
// expect: relayed main
// expect: relayed main
// expect: spawned main
// expect: successor main
// expect: successor main
// expect: direct woken main
// expect: beside parent main
#include "loop.h"

#include <list>
#include <vector>

// The next job is where a Task has its awaiter, and the final suspend is the same code.
struct RunsNext {
    Handle next_ = std::noop_coroutine();

    Handle finish() { return next_; }
};

Lazy<RunsNext> job()
{
    co_await std::suspend_always{};
    probe(); // @job
}

void chain_jobs()
{
    Lazy<RunsNext> first = job(), second = job();
    first.handle_.resume();
    second.handle_.resume();
    first.promise().next_ = second.handle_;
    run(std::move(first));
}

// Here it is await_suspend that fills the member, of the job before it in the queue.
struct Append : std::suspend_always {
    RunsNext *&tail_;

    template <class Promise> void await_suspend(std::coroutine_handle<Promise> waiting)
    {
        if (tail_)
            tail_->next_ = waiting;
        tail_ = &waiting.promise();
    }
};

Lazy<RunsNext> yielder(RunsNext *&tail)
{
    co_await Append{{}, tail};
    probe(); // @yielder
}

void append_jobs()
{
    RunsNext *tail = nullptr;
    Lazy<RunsNext> first = yielder(tail), second = yielder(tail);
    first.handle_.resume();
    second.handle_.resume();
    run(std::move(first));
}

// The promise points at a scheduler, and the final suspend takes the next job from it.
template <class Queue> struct Scheduled {
    Queue *queue_;

    explicit Scheduled(Queue &queue) : queue_(&queue) {}
    Handle finish() { return queue_->pop(); }
};

template <class Container> struct QueueOf {
    Container jobs_;

    void push(Handle waiting) { jobs_.push_back(waiting); }
    Handle pop()
    {
        if (jobs_.empty())
            return std::noop_coroutine();
        Handle first = jobs_.front();
        if constexpr (requires { jobs_.pop_front(); })
            jobs_.pop_front();
        else
            jobs_.erase(jobs_.begin());
        return first;
    }
};

struct OneSlot {
    Handle slot_ = std::noop_coroutine();

    void push(Handle waiting) { slot_ = waiting; }
    Handle pop() { return std::exchange(slot_, std::noop_coroutine()); }
};

template <class Queue> struct Enqueue : std::suspend_always {
    Queue &queue_;

    void await_suspend(Handle waiting) { queue_.push(waiting); }
};

template <class Queue> Lazy<Scheduled<Queue>> scheduled(Queue &queue)
{
    co_await Enqueue<Queue>{{}, queue};
    probe(); // @scheduled
}

template <class Queue> void schedule_jobs()
{
    Queue queue;
    Lazy<Scheduled<Queue>> first = scheduled(queue), second = scheduled(queue);
    first.handle_.resume();
    ready.push_back(queue.pop());
    second.handle_.resume();
    run_loop();
}

// A stranger waits for an event that this coroutine happens to set last.
struct Event : std::suspend_always {
    bool is_set_ = false;
    Handle waiter_;

    void set()
    {
        is_set_ = true;
        waiter_.resume();
    }
};

struct WaitFor : std::suspend_always {
    Event &event_;

    void await_suspend(Handle waiting) { event_.waiter_ = waiting; }
};

Detached stranger(Event &event)
{
    co_await WaitFor{{}, event};
}

Detached signaller(Event &event)
{
    co_await Yield{};
    probe(); // @signaller
    event.set();
}

void signal_stranger()
{
    Event event;
    stranger(event);
    signaller(event);
    run_loop();
}

// The final suspend hands a child, which is in the middle of a co_await, to a function.
void (*volatile reap)(Handle) = [](Handle) {};

struct Owns {
    Handle child_;

    void finish() { reap(child_); }
};

Task stuck()
{
    co_await std::suspend_always{};
}

Task child()
{
    co_await stuck();
}

Lazy<Owns> owner()
{
    probe(); // @owner
    co_return;
}

void own_child()
{
    Task owned = child();
    Lazy<Owns> task = owner();
    owned.handle_.resume();
    task.promise().child_ = owned.handle_;
    run(std::move(task));
}

// A job that knows its own handle, frees itself, and has the next job where a Task has its awaiter.
struct Relay {
    struct promise_type;
    using Typed = std::coroutine_handle<promise_type>;

    struct StartNext : std::suspend_always {
        Handle await_suspend(Typed done) noexcept
        {
            Handle target = done.promise().next_;
            done.destroy();
            return target;
        }
    };

    struct promise_type {
        Handle next_ = std::noop_coroutine();
        Handle own_;

        Relay get_return_object()
        {
            own_ = Typed::from_promise(*this);
            return {this};
        }
        std::suspend_always initial_suspend() noexcept { return {}; }
        StartNext final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { abort(); }
    };

    promise_type *promise_;
};

[[gnu::noinline]] Relay relayed()
{
    co_await Yield{};
    probe(); // @relayed
}

Task waits_elsewhere(Event &event)
{
    co_await WaitFor{{}, event};
}

// The next job has not started, or it waits for something else.
void relay_jobs()
{
    Event event;
    Task started = waits_elsewhere(event);
    started.handle_.resume();
    for (Handle second : {relayed().promise_->own_, Handle(started.handle_)}) {
        Relay first = relayed();
        first.promise_->next_ = second;
        ready.push_back(first.promise_->own_);
        run_loop();
    }
}

// The promise remembers who spawned the job, but that one only waits for the loop.
void (*volatile report)(void *) = [](void *) {};

struct Reports {
    long unused_[8] = {};
    Handle spawner_;

    void finish() { report(this); }
};

struct Spawn : Yield {
    Lazy<Reports> &job_;

    void await_suspend(Handle waiting)
    {
        job_.promise().spawner_ = waiting;
        ready.push_back(job_.handle_);
        Yield::await_suspend(waiting);
    }
};

Lazy<Reports> spawned()
{
    probe(); // @spawned
    co_return;
}

Task spawner()
{
    Lazy<Reports> job = spawned();
    co_await Spawn{{}, job};
}

// The next job is still at the co_await of a task that has posted it. That task may have its
// awaiter at the same offset as the job has the next, or elsewhere.
struct Posts : Transfer {
    void finish() { ready.push_back(awaiter_); }
};

struct Padding {
    long unused_[5] = {};
};

struct PostsFromElsewhere : Padding, Posts {
};

Task direct()
{
    probe(); // @direct
    co_return;
}

template <class Hooks> [[gnu::noinline]] Lazy<Hooks> posting()
{
    co_return;
}

template <class Hooks> Task woken(bool goes_on)
{
    co_await posting<Hooks>();
    if (goes_on)
        co_await direct(); // @woken
}

Lazy<RunsNext> successor()
{
    probe(); // @successor
    co_return;
}

template <class Hooks> void run_before_posted(bool goes_on)
{
    Task next = woken<Hooks>(goes_on);
    Lazy<RunsNext> first = successor();
    next.handle_.resume();
    first.promise().next_ = ready.front();
    ready.pop_front();
    run(std::move(first));
}

// The final suspend posts the awaiter, and runs the next job.
struct PostsAndRunsNext {
    long unused_[3] = {};
    Handle next_ = std::noop_coroutine();
    Handle awaiter_;

    Handle attach(Handle waiting, Handle own)
    {
        awaiter_ = waiting;
        return own;
    }
    Handle finish()
    {
        ready.push_back(awaiter_);
        return next_;
    }
};

Lazy<PostsAndRunsNext> beside()
{
    probe(); // @beside
    co_return;
}

Task parent(Handle next)
{
    Lazy<PostsAndRunsNext> task = beside();
    task.promise().next_ = next;
    co_await task; // @parent
}

void run_beside()
{
    Task other = stuck();
    other.handle_.resume();
    run(parent(other.handle_));
}

int main()
{
    chain_jobs();                                  // @main
    append_jobs();                                 // @main
    schedule_jobs<QueueOf<std::deque<Handle>>>();  // @main
    schedule_jobs<QueueOf<std::list<Handle>>>();   // @main
    schedule_jobs<QueueOf<std::vector<Handle>>>(); // @main
    schedule_jobs<OneSlot>();                      // @main
    signal_stranger();                             // @main
    own_child();                                   // @main
    relay_jobs();                                  // @main
    run(spawner());                                // @main
    run_before_posted<Posts>(false);               // @main
    run_before_posted<PostsFromElsewhere>(true);   // @main
    run_beside();                                  // @main
    return 0;
}
