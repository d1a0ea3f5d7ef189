// SPDX-License-Identifier: GPL-3.0-or-later
// A small coroutine library for the oracle's programs: every common way to start a task and to
// continue its awaiter, an asynchronous generator, and event loops that nest.
#ifndef ORACLE_TASKS_H
#define ORACLE_TASKS_H

#include <atomic>
#include <coroutine>
#include <stdlib.h>
#include <type_traits>
#include <utility>

#include "oracle.h"

using Handle = std::coroutine_handle<>;

struct Failure {
    int code;
};

// Part of a promise that a loop can queue without room of its own.
struct Queued {
    Queued *sibling = nullptr;
    Handle own_handle;
};

class Loop
{
public:
    static inline Loop *current;

    Loop() : outer(current) { current = this; }
    Loop(const Loop &) = delete;
    ~Loop() { current = outer; }

    void post(Handle ready) { queue[posted++ % capacity] = ready; }
    void append(Queued *ready)
    {
        ready->sibling = nullptr;
        (first ? last->sibling : first) = ready;
        last = ready;
    }
    [[gnu::noinline]] void run()
    {
        while (taken != posted || first) {
            if (taken != posted)
                queue[taken++ % capacity].resume();
            else
                std::exchange(first, first->sibling)->own_handle.resume();
        }
    }

private:
    static constexpr unsigned capacity = 64;

    Loop *outer;
    unsigned posted = 0;
    unsigned taken = 0;
    Handle queue[capacity];
    Queued *first = nullptr;
    Queued *last = nullptr;
};

// Stops at the initial or the final suspend.
struct Stop : std::suspend_always {
    void await_suspend(Handle self) noexcept { ORACLE_MARK(ORACLE_SUSPENDS, self.address(), 0); }
};

// Goes through the loop, unless `skipped`.
struct Pause : std::suspend_always {
    bool skipped = false;

    bool await_ready() { return skipped; }
    void await_suspend(Handle self, int line = __builtin_LINE())
    {
        Loop::current->post(self);
        ORACLE_MARK(ORACLE_SUSPENDS, self.address(), line);
    }
};

// Goes through the loop by a link in its promise, if it has one.
struct Requeue : Pause {
    template <class Promise>
    void await_suspend(std::coroutine_handle<Promise> self, int line = __builtin_LINE())
    {
        if constexpr (std::is_base_of_v<Queued, Promise>) {
            self.promise().own_handle = self;
            Loop::current->append(&self.promise());
            ORACLE_MARK(ORACLE_SUSPENDS, self.address(), line);
        } else {
            Pause::await_suspend(self, line);
        }
    }
};

// Decides only in await_suspend, as a lock does.
struct MaybePause : std::suspend_always {
    bool waits;

    bool await_suspend(Handle self, int line = __builtin_LINE())
    {
        if (!waits)
            return false;
        Loop::current->post(self);
        ORACLE_MARK(ORACLE_SUSPENDS, self.address(), line);
        return true;
    }
};

// From here on a finished coroutine may take its awaiter out of the place that links lead to.
inline void begin_waking(Handle self)
{
    ORACLE_MARK(ORACLE_SUSPENDS, self.address(), 0);
    std::atomic_signal_fence(std::memory_order_seq_cst);
}

// How one coroutine passes control to another, which may be null.
struct Transfer {
    static Handle pass(Handle self, Handle other, int line)
    {
        Handle target = other ? other : std::noop_coroutine();
        ORACLE_MARK(ORACLE_HANDS_OVER, self.address(), line);
        return target;
    }
};

struct Call {
    static void pass(Handle self, Handle other, int line)
    {
        ORACLE_MARK(ORACLE_SUSPENDS, self.address(), line);
        if (other)
            other.resume();
    }
};

struct Post {
    static void pass(Handle self, Handle other, int line)
    {
        if (other)
            Loop::current->post(other);
        ORACLE_MARK(ORACLE_SUSPENDS, self.address(), line);
    }
};

struct Executor {
    virtual void execute(Handle ready) { Loop::current->post(ready); }
};

inline Executor default_executor;
inline Executor *volatile executor = &default_executor;

struct Execute {
    static void pass(Handle self, Handle other, int line)
    {
        if (other)
            executor->execute(other);
        ORACLE_MARK(ORACLE_SUSPENDS, self.address(), line);
    }
};

// As a way to start: the task has run since its creation.
struct Eager {
    static void pass(Handle self, Handle, int line)
    {
        ORACLE_MARK(ORACLE_SUSPENDS, self.address(), line);
    }
};

template <class Start> struct Initial : Stop {
};

template <> struct Initial<Eager> : std::suspend_never {
};

template <class Finish> struct Continue : std::suspend_always {
    template <class Promise>
    auto await_suspend(std::coroutine_handle<Promise> self, int line = __builtin_LINE()) noexcept
    {
        return Finish::pass(self, self.promise().awaiter, self.done() ? 0 : line);
    }
};

// What every promise has.
struct Result {
    int value = 0;
    bool failed = false;

    void return_value(int result) { value = result; }
    void unhandled_exception() { failed = true; }
    int get() const
    {
        if (failed)
            throw Failure{1};
        return value;
    }
};

template <class Promise> std::coroutine_handle<Promise> created(Promise &promise)
{
    auto own = std::coroutine_handle<Promise>::from_promise(promise);
    ORACLE_MARK(ORACLE_CREATED, own.address(), 0);
    return own;
}

// Destroys a coroutine with the task that stands for it.
template <class Promise> struct Owner {
    using promise_type = Promise;

    std::coroutine_handle<Promise> handle;

    Owner(std::coroutine_handle<Promise> own) : handle(own) {}
    Owner(Owner &&other) noexcept : handle(std::exchange(other.handle, {})) {}
    ~Owner()
    {
        if (handle)
            handle.destroy();
    }

    bool await_ready() { return handle.done(); }
    int await_resume() { return handle.promise().get(); }
};

// What else a task's promise may hold.
template <int Size> struct Padding {
    char padding[Size];
};

struct KnowsAwaited {
    Handle awaited;
};

template <class Start, class Finish, class Extra> struct TaskPromise : Extra, Result {
    Handle awaiter;

    auto get_return_object() { return created(*this); }
    Initial<Start> initial_suspend() noexcept { return {}; }
    Continue<Finish> final_suspend() noexcept { return {}; }
    // A task that yields is awaited once for each value.
    Continue<Finish> yield_value(int result)
    {
        value = result;
        return {};
    }
};

template <class Start, class Finish, class Extra = Padding<1>>
struct Task : Owner<TaskPromise<Start, Finish, Extra>> {
    using Task::Owner::handle;
    using Task::Owner::Owner;

    template <class Promise>
    auto await_suspend(std::coroutine_handle<Promise> waiting, int line = __builtin_LINE())
    {
        if constexpr (std::is_base_of_v<KnowsAwaited, Promise>)
            waiting.promise().awaited = handle;
        handle.promise().awaiter = waiting;
        ORACLE_MARK(ORACLE_AWAITS, waiting.address(), handle.address());
        return Start::pass(waiting, handle, line);
    }
};

using Lazy = Task<Transfer, Transfer>;

// Runs a lazy task to its end on a loop of its own, also from inside a coroutine.
inline int wait_for(Lazy task)
{
    Loop loop;
    loop.post(task.handle);
    loop.run();
    if (!task.handle.done())
        abort();
    return task.handle.promise().value;
}

#endif
