// A shared task keeps a list of waiters. A trace follows the one that it will resume first.
// expect: shared second main
// expect: shared first main
// expect: shared first main
// expect: shared first main
#include "../coro.inspect/programs/hang.h"
#include "loop.h"

#include <atomic>
#include <memory>
#include <vector>

struct Waiter {
    Handle handle_;
    Waiter *next_;
};

// A lock-free stack, whose head points at itself once the task is done.
struct Stack {
    std::atomic<void *> head_ = nullptr;

    void add(Waiter *waiter)
    {
        void *old = head_.load();
        do
            waiter->next_ = static_cast<Waiter *>(old);
        while (!head_.compare_exchange_weak(old, waiter));
    }
    void finish()
    {
        for (auto *waiter = static_cast<Waiter *>(head_.exchange(this)); waiter;) {
            Waiter *next = waiter->next_;
            waiter->handle_.resume();
            waiter = next;
        }
    }
};

struct Vector {
    long unused_ = 0;
    std::vector<Handle> waiters_;

    void add(Waiter *waiter) { waiters_.push_back(waiter->handle_); }
    void finish()
    {
        for (Handle waiting : std::exchange(waiters_, {}))
            ready.push_back(waiting);
    }
};

// A queue, in a state outside the frame.
struct Fifo {
    struct State {
        bool is_done_ = false;
        Waiter *head_ = nullptr;
        Waiter **tail_ = &head_;
    };
    std::shared_ptr<State> state_ = std::make_shared<State>();

    void add(Waiter *waiter)
    {
        *state_->tail_ = waiter;
        state_->tail_ = &waiter->next_;
    }
    void finish()
    {
        state_->is_done_ = true;
        while (Waiter *waiter = state_->head_) {
            state_->head_ = waiter->next_;
            ready.push_back(waiter->handle_);
        }
    }
};

struct Deque {
    std::deque<Handle> waiters_;

    void add(Waiter *waiter) { waiters_.push_back(waiter->handle_); }
    void finish()
    {
        while (!waiters_.empty()) {
            Handle waiting = waiters_.front();
            waiters_.pop_front();
            waiting.resume();
        }
    }
};

template <class List> struct Share : std::suspend_always {
    List &list_;
    Waiter waiter_ = {};

    void await_suspend(Handle waiting)
    {
        waiter_.handle_ = waiting;
        list_.add(&waiter_);
    }
};

bool hangs;

template <class List> Lazy<List> shared()
{
    co_await Yield{};
    if (hangs)
        hang(); // @hangs
    probe();    // @shared
}

template <class List> Task first(List &list)
{
    co_await Share<List>{{}, list}; // @first
}

template <class List> Task second(List &list)
{
    co_await Share<List>{{}, list}; // @second
}

template <class List> void share()
{
    Lazy<List> task = shared<List>();
    Task waiters[] = {first<List>(task.promise()), second<List>(task.promise())};
    for (Task &waiter : waiters)
        ready.push_back(waiter.handle_);
    run(std::move(task));
}

// With an argument it hangs in the first shared task, to be inspected.
int main(int count, char **)
{
    hangs = count > 1;
    share<Stack>();  // @main
    share<Vector>(); // @main
    share<Fifo>();   // @main
    share<Deque>();  // @main
    return 0;
}
