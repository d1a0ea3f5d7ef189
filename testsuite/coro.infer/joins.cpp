// Helper coroutines wrap the children of a join, and reach the joiner in several ways.
// expect: leaf latched with_latch top main
// expect: leaf latched with_latch top main
// expect: leaf detached with_detached top main
// expect: leaf detached with_detached top main
// expect: leaf to_one with_spare_count top main
// expect: leaf to_one with_spare_count top main
// expect: leaf to_one with_spare_count top main
// expect: leaf plain with_plain top main
// expect: leaf plain with_plain top main
// expect: leaf notifying with_listener top main
// expect: leaf notifying with_listener top main
// expect: leaf racer with_race top main
// expect: leaf racer main
// expect: leaf counter with_race top main
// expect: leaf counter main
// expect: leaf counter main
// expect: leaf counter main
#include "loop.h"

#include <atomic>
#include <memory>
#include <vector>

Task leaf(int delay = 1)
{
    while (delay-- > 0)
        co_await Yield{};
    probe(); // @leaf
}

struct Latch {
    std::atomic<long> count_;
    Handle joiner_ = {};

    bool await_ready() { return false; }
    bool await_suspend(Handle waiting)
    {
        joiner_ = waiting;
        return count_.fetch_sub(1) > 1;
    }
    void await_resume() {}
    void arrive()
    {
        if (count_.fetch_sub(1) == 1)
            joiner_.resume();
    }
};

// The helper's promise points at the latch.
struct Arrives {
    Latch *latch_ = nullptr;

    void finish() { latch_->arrive(); }
};

Lazy<Arrives> latched(Task task)
{
    co_await task; // @latched
}

struct All : std::suspend_always {
    std::vector<Lazy<Arrives>> &helpers_;
    Latch latch_ = {0};

    bool await_suspend(Handle waiting)
    {
        latch_.count_ = helpers_.size() + 1;
        for (Lazy<Arrives> &helper : helpers_) {
            helper.promise().latch_ = &latch_;
            helper.handle_.resume();
        }
        return latch_.await_suspend(waiting);
    }
};

Task with_latch()
{
    std::vector<Lazy<Arrives>> helpers;
    for (int i = 0; i < 2; i++)
        helpers.push_back(latched(leaf()));
    co_await All{{}, helpers}; // @with_latch
}

// The helper's promise knows nothing: its body counts down, and it has the handle as a parameter.
Detached detached(Task task, int *remaining, Handle joiner)
{
    co_await task; // @detached
    if (--*remaining == 0)
        joiner.resume();
}

struct Both : std::suspend_always {
    int remaining_ = 2;

    void await_suspend(Handle waiting)
    {
        detached(leaf(), &remaining_, waiting);
        detached(leaf(), &remaining_, waiting);
    }
};

Task with_detached()
{
    co_await Both{}; // @with_detached
}

// The count has one to spare, so the last to arrive finds 2, as the first in a race of two does.
struct Three : std::suspend_always {
    long count_ = 4;
    Handle joiner_;

    void await_suspend(Handle waiting);
};

Detached to_one(Task task, Three &three)
{
    co_await task; // @to_one
    if (--three.count_ == 1)
        three.joiner_.resume();
}

void Three::await_suspend(Handle waiting)
{
    joiner_ = waiting;
    for (int i = 0; i < 3; i++)
        to_one(leaf(), *this);
}

Task with_spare_count()
{
    co_await Three{}; // @with_spare_count
}

// The helper is an ordinary task that nobody awaits.
struct WaitGroup : std::suspend_always {
    int pending_ = 0;
    long unused_[2] = {};
    Handle waiter_;

    void await_suspend(Handle waiting) { waiter_ = waiting; }
    void done()
    {
        if (--pending_ == 0)
            ready.push_back(waiter_);
    }
};

Task plain(Task task, WaitGroup &group)
{
    co_await task; // @plain
    group.done();
}

struct Join : std::suspend_always {
    WaitGroup &group_;

    void await_suspend(Handle waiting) { group_.await_suspend(waiting); }
};

Task with_plain()
{
    WaitGroup group;
    Task helpers[] = {plain(leaf(), group), plain(leaf(), group)};
    for (Task &helper : helpers) {
        group.pending_++;
        ready.push_back(helper.handle_);
    }
    co_await Join{{}, group}; // @with_plain
}

// The helper's promise calls a callback object.
struct Listener {
    virtual Handle on_done() noexcept = 0;
};

struct Notifies {
    Listener *listener_ = nullptr;

    Handle finish() { return listener_->on_done(); }
};

Lazy<Notifies> notifying(Task task)
{
    co_await task; // @notifying
}

struct Pair : std::suspend_always, Listener {
    Lazy<Notifies> *helpers_;
    int remaining_ = 2;
    Handle joiner_;

    explicit Pair(Lazy<Notifies> *helpers) : helpers_(helpers) {}
    Handle on_done() noexcept override { return --remaining_ ? std::noop_coroutine() : joiner_; }
    void await_suspend(Handle waiting)
    {
        joiner_ = waiting;
        for (int i = 0; i < 2; i++) {
            helpers_[i].promise().listener_ = this;
            ready.push_back(helpers_[i].handle_);
        }
    }
};

// A second kind, so that the compiler cannot tell which is called.
struct Ignore : Listener {
    Handle on_done() noexcept override { return std::noop_coroutine(); }
} ignore;

Task with_listener()
{
    Lazy<Notifies> helpers[] = {notifying(leaf()), notifying(leaf())};
    co_await Pair(helpers); // @with_listener
}

// The loser of a race still has the joiner's handle, while that waits for the next race.
struct Race {
    std::atomic<bool> is_won_ = false;
    Handle joiner_;
};

Detached racer(Task task, std::shared_ptr<Race> race)
{
    co_await task; // @racer
    if (!race->is_won_.exchange(true))
        race->joiner_.resume();
}

Task sleep(int delay)
{
    while (delay-- > 0)
        co_await Yield{};
}

// The first to count down wins.
struct Count {
    std::atomic<long> left_;

    long lower(long step = 1) { return left_.fetch_sub(step); }
};

template <class Total>
[[gnu::noinline]] Detached counter(Task task, std::shared_ptr<Count> count, Handle joiner)
{
    co_await task; // @counter
    if (count->lower() == Total::get())
        joiner.resume();
}

struct Two {
    static long get() { return 2; }
};

// Inference does not compare two variables, so with this total the winner's chain is cut too.
struct Variable {
    static inline volatile long total_ = 2;

    static long get() { return total_; }
};

struct Any : std::suspend_always {
    Task &first_;
    Task &second_;

    void await_suspend(Handle waiting)
    {
        auto race = std::make_shared<Race>();
        race->joiner_ = waiting;
        racer(std::move(first_), race);
        racer(std::move(second_), race);
    }
};

template <class Total> struct Counted : Any {
    void await_suspend(Handle waiting)
    {
        auto count = std::make_shared<Count>(Total::get());
        counter<Total>(std::move(first_), count, waiting);
        counter<Total>(std::move(second_), count, waiting);
    }
};

template <class Awaiter> Task with_race()
{
    Task tasks[] = {leaf(1), leaf(3), sleep(5), sleep(5)};
    for (int i = 0; i < 4; i += 2)
        co_await Awaiter{Any{{}, tasks[i], tasks[i + 1]}}; // @with_race
}

Task top()
{
    Task joins[] = {with_latch(),
                    with_detached(),
                    with_spare_count(),
                    with_plain(),
                    with_listener(),
                    with_race<Any>(),
                    with_race<Counted<Two>>(),
                    with_race<Counted<Variable>>()};
    for (Task &join : joins)
        co_await join; // @top
}

int main()
{
    run(top()); // @main
    return 0;
}
