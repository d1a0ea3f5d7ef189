// Something that is no coroutine stands between a task and its awaiter.
// expect: received sending with_then calling scheduled forwarded top main
#include "loop.h"

#include <functional>

// A sender's operation: the task calls a function pointer, which passes the result from receiver to
// receiver. The last of those resumes the awaiter.
struct Operation {
    void (*complete_)(Operation *, int) noexcept;
};

struct Completes {
    Operation *operation_ = nullptr;

    void finish() { operation_->complete_(operation_, 1); }
};

struct Resumer {
    int *result_;
    Handle awaiter_;

    void set_value(int value)
    {
        *result_ = value;
        awaiter_.resume();
    }
};

template <class Function, class Receiver> struct ThenReceiver {
    Function function_;
    Receiver next_;

    void set_value(int value) { next_.set_value(function_(value)); }
};

template <class Function> struct Then : std::suspend_always, Operation {
    Lazy<Completes> &task_;
    ThenReceiver<Function, Resumer> receiver_;
    int result_ = 0;

    Then(Lazy<Completes> &task, Function function)
        : Operation{[](Operation *self, int value) noexcept {
              static_cast<Then *>(self)->receiver_.set_value(value);
          }},
          task_(task), receiver_{function, {}}
    {
    }
    Handle await_suspend(Handle waiting)
    {
        receiver_.next_ = {&result_, waiting};
        task_.promise().operation_ = this;
        return task_.handle_;
    }
};

// A function and its context, as in C.
struct CallsWithContext {
    void *context_ = nullptr;
    void (*function_)(void *) = nullptr;

    Handle attach(Handle waiting, Handle own)
    {
        context_ = waiting.address();
        function_ = [](void *frame) { Handle::from_address(frame).resume(); };
        return own;
    }
    void finish() { function_(context_); }
};

// Continuations are wrapped one in another.
struct CallsFunction {
    std::function<void(int)> continuation_;

    Handle attach(Handle waiting, Handle own)
    {
        std::function<void(int)> last = [waiting](int) { ready.push_back(waiting); };
        continuation_ = [last = std::move(last)](int value) { last(value + 1); };
        return own;
    }
    void finish() { continuation_(1); }
};

// A continuation is a polymorphic job, which is posted to the scheduler's list.
struct Job {
    Job *next_ = nullptr;

    virtual void run() = 0;
};

Job *jobs;

void schedule(Job *job)
{
    job->next_ = jobs;
    jobs = job;
}

struct Wake : Job {
    Handle awaiter_;

    void run() override { awaiter_.resume(); }
};

struct Step : Job {
    Job *then_ = nullptr;

    void run() override { schedule(then_); }
};

struct SchedulesJob {
    long unused_[6] = {};
    Job *waiting_ = nullptr;

    void finish() { schedule(waiting_); }
};

struct AfterStep : std::suspend_always {
    Lazy<SchedulesJob> &task_;
    Step step_ = {};
    Wake wake_ = {};

    Handle await_suspend(Handle waiting)
    {
        wake_.awaiter_ = waiting;
        step_.then_ = &wake_;
        task_.promise().waiting_ = &step_;
        return task_.handle_;
    }
};

// The continuation is a coroutine that has not started, and whose own end resumes the awaiter.
Task go_between()
{
    co_return;
}

struct Via : std::suspend_always {
    Task &task_;
    Task &between_;

    Handle await_suspend(Handle waiting)
    {
        between_.promise().awaiter_ = waiting;
        task_.promise().awaiter_ = between_.handle_;
        return task_.handle_;
    }
};

// The receiver was made earlier, and has its handle where a future's state has that of its awaiter.
struct Receiver {
    Handle awaiter_;

    virtual Handle receive() { return awaiter_; }
};

struct Discards : Receiver {
    Handle receive() override { return std::noop_coroutine(); }
} discards;

struct Sends {
    Receiver *receiver_ = &discards;

    Handle finish() { return receiver_->receive(); }
};

struct Receive : std::suspend_always {
    Lazy<Sends> &task_;
    Receiver receiver_ = {};

    Handle await_suspend(Handle waiting)
    {
        receiver_.awaiter_ = waiting;
        task_.promise().receiver_ = &receiver_;
        return task_.handle_;
    }
};

struct SharesState {
    struct State {
        long status_ = 0;
        Handle awaiter_;
    } *state_ = nullptr;

    Handle finish() { return state_->awaiter_; }
};

Lazy<SharesState> lookalike()
{
    co_return;
}

Lazy<Sends> received()
{
    co_await Yield{};
    probe(); // @received
}

Lazy<Completes> sending()
{
    Lazy<Sends> task = received();
    Receive receive{{}, task};
    co_await Yield{};
    co_await receive; // @sending
}

Lazy<CallsWithContext> with_then()
{
    Lazy<Completes> task = sending();
    co_await Then(task, [](int value) { return value + 1; }); // @with_then
}

Lazy<CallsFunction> calling()
{
    co_await with_then(); // @calling
}

Lazy<SchedulesJob> scheduled()
{
    co_await calling(); // @scheduled
}

Task forwarded()
{
    Lazy<SchedulesJob> task = scheduled();
    co_await AfterStep{{}, task}; // @forwarded
}

Task top()
{
    Task task = forwarded();
    Task between = go_between();
    co_await Via{{}, task, between}; // @top
}

int main()
{
    Task task = top();
    ready.push_back(task.handle_);
    run_loop(); // @main
    while (Job *job = jobs) {
        jobs = job->next_;
        job->run();
    }
    return !task.handle_.done();
}
