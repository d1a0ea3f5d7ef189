// SPDX-License-Identifier: GPL-3.0-or-later
// Tasks whose awaiter is not in their promise: in a state that they share with a future, behind
// a row of receivers, or in a list of waiters.
#ifndef ORACLE_FUTURES_H
#define ORACLE_FUTURES_H

#include <atomic>
#include <variant>

#include "tasks.h"

// Each kind of state holds the awaiter until the result takes its place.
struct UnionState {
    enum Status {
        EMPTY,
        AWAITED,
        DONE
    };

    std::atomic<Status> status = EMPTY;
    union {
        void *awaiter;
        Result result;
    };

    UnionState() : awaiter(nullptr) {}
    bool is_done() { return status == DONE; }
    Result &get() { return result; }
    void attach(Handle waiting)
    {
        awaiter = waiting.address();
        status = AWAITED;
    }
    Handle complete(Result outcome)
    {
        Handle waiting = status.exchange(DONE) == AWAITED ? Handle::from_address(awaiter) : nullptr;
        result = outcome;
        return waiting;
    }
};

struct VariantState {
    std::variant<std::monostate, Handle, Result> content;

    bool is_done() { return std::holds_alternative<Result>(content); }
    Result &get() { return std::get<Result>(content); }
    void attach(Handle waiting) { content = waiting; }
    Handle complete(Result outcome)
    {
        Handle *found = std::get_if<Handle>(&content);
        Handle waiting = found ? *found : nullptr;
        content = outcome;
        return waiting;
    }
};

// One word is null, the awaiter, or the state's own address once it is done.
struct WordState {
    Result result;
    std::atomic<void *> awaiter = nullptr;

    bool is_done() { return awaiter == this; }
    Result &get() { return result; }
    void attach(Handle waiting) { awaiter = waiting.address(); }
    Handle complete(Result outcome)
    {
        result = outcome;
        return Handle::from_address(awaiter.exchange(this));
    }
};

// An eager task. The state that it shares with its promise is on the heap.
template <class State, class Finish> struct Future {
    struct promise_type;
    using Own = std::coroutine_handle<promise_type>;

    struct Complete : std::suspend_always {
        auto await_suspend(Own self) noexcept
        {
            begin_waking(self);
            return Finish::pass(self, self.promise().state->complete(self.promise()), 0);
        }
    };

    struct promise_type : Result {
        State *state = new State;

        ~promise_type() { delete state; }
        Future get_return_object() { return {created(*this), state}; }
        std::suspend_never initial_suspend() noexcept { return {}; }
        Complete final_suspend() noexcept { return {}; }
    };

    Owner<promise_type> owner;
    State *state;

    bool await_ready() { return state->is_done(); }
    void await_suspend(Handle waiting, int line = __builtin_LINE())
    {
        state->attach(waiting);
        ORACLE_MARK(ORACLE_AWAITS, waiting.address(), owner.handle.address());
        ORACLE_MARK(ORACLE_SUSPENDS, waiting.address(), line);
    }
    int await_resume() { return state->get().get(); }
};

struct Receiver {
    virtual Handle receive(int &value) = 0;
};

struct Resumer : Receiver {
    Handle awaiter;

    Handle receive(int &) override { return awaiter; }
};

struct Then : Receiver {
    Receiver *receiver;

    Handle receive(int &value) override { return receiver->receive(++value); }
};

struct SenderPromise : Result {
    struct Send : std::suspend_always {
        void await_suspend(std::coroutine_handle<SenderPromise> self) noexcept
        {
            Call::pass(self, self.promise().receiver->receive(self.promise().value), 0);
        }
    };

    Receiver *receiver = nullptr;

    auto get_return_object() { return created(*this); }
    Stop initial_suspend() noexcept { return {}; }
    Send final_suspend() noexcept { return {}; }
};

// Its result goes to a receiver, perhaps by way of a continuation.
template <bool HasThen> struct Sender : Owner<SenderPromise> {
    using Owner::Owner;

    Resumer resumer;
    Then then;

    Handle await_suspend(Handle waiting, int line = __builtin_LINE())
    {
        resumer.awaiter = waiting;
        then.receiver = &resumer;
        handle.promise().receiver = HasThen ? static_cast<Receiver *>(&then) : &resumer;
        ORACLE_MARK(ORACLE_AWAITS, waiting.address(), handle.address());
        return Transfer::pass(waiting, handle, line);
    }
};

struct Waiter {
    Waiter *sibling;
    Handle awaiter;
};

struct SharedPromise : Result {
    struct WakeAll : std::suspend_always {
        void await_suspend(std::coroutine_handle<SharedPromise> self) noexcept
        {
            begin_waking(self);
            for (Waiter *each = std::exchange(self.promise().waiters, nullptr); each;
                 each = each->sibling)
                Loop::current->post(each->awaiter);
        }
    };

    Waiter *waiters = nullptr;

    auto get_return_object() { return created(*this); }
    Stop initial_suspend() noexcept { return {}; }
    WakeAll final_suspend() noexcept { return {}; }
};

using Shared = Owner<SharedPromise>;

// One of several waits for a shared task. The first starts it.
struct Share : Waiter {
    Shared &task;

    explicit Share(Shared &shared) : Waiter{}, task(shared) {}
    bool await_ready() { return task.await_ready(); }
    void await_suspend(Handle waiting, int line = __builtin_LINE())
    {
        awaiter = waiting;
        sibling = std::exchange(task.handle.promise().waiters, this);
        ORACLE_MARK(ORACLE_AWAITS, waiting.address(), task.handle.address());
        Post::pass(waiting, sibling ? Handle() : task.handle, line);
    }
    int await_resume() { return task.await_resume(); }
};

template <class Awaitable> Shared make_shared_task(Awaitable task)
{
    co_return co_await task;
}

inline Lazy wait_for_shared(Shared &task)
{
    co_return co_await Share(task);
}

#endif
