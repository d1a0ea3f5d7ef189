// SPDX-License-Identifier: GPL-3.0-or-later
// A small coroutine library for the oracle's programs: every common way to start a task and to
// continue its awaiter, an asynchronous generator, and event loops that nest.
#ifndef ORACLE_TASKS_H
#define ORACLE_TASKS_H

#include <coroutine>
#include <stdlib.h>

#include "oracle.h"

using Handle = std::coroutine_handle<>;

struct Failure {
    int code;
};

class Loop
{
public:
    static inline Loop *current;

    Loop() : outer(current) { current = this; }
    Loop(const Loop &) = delete;
    ~Loop() { current = outer; }

    void post(Handle ready) { queue[posted++ % capacity] = ready; }
    [[gnu::noinline]] void run()
    {
        while (taken != posted)
            queue[taken++ % capacity].resume();
    }

private:
    static constexpr unsigned capacity = 16;

    Loop *outer;
    unsigned posted = 0;
    unsigned taken = 0;
    Handle queue[capacity];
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

// How one coroutine passes control to another, which may be null.
struct Transfer {
    static Handle pass(Handle self, Handle next, int line)
    {
        Handle target = next ? next : std::noop_coroutine();
        ORACLE_MARK(ORACLE_HANDS_OVER, self.address(), line);
        return target;
    }
};

struct Call {
    static void pass(Handle self, Handle next, int line)
    {
        ORACLE_MARK(ORACLE_SUSPENDS, self.address(), line);
        if (next)
            next.resume();
    }
};

struct Post {
    static void pass(Handle self, Handle next, int line)
    {
        if (next)
            Loop::current->post(next);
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

template <class Start, class Finish, int Padding = 1> class Task
{
public:
    struct promise_type {
        char padding[Padding];
        Handle awaiter;
        int value = 0;
        bool failed = false;

        Task get_return_object()
        {
            auto own = std::coroutine_handle<promise_type>::from_promise(*this);
            ORACLE_MARK(ORACLE_CREATED, own.address(), 0);
            return Task(own);
        }
        Initial<Start> initial_suspend() noexcept { return {}; }
        Continue<Finish> final_suspend() noexcept { return {}; }
        Continue<Finish> yield_value(int result)
        {
            value = result;
            return {};
        }
        void return_value(int result) { value = result; }
        void unhandled_exception() { failed = true; }
    };

    Task(Task &&other) noexcept : handle(other.handle) { other.handle = {}; }
    ~Task()
    {
        if (handle)
            handle.destroy();
    }

    // A task that yields is awaited once for each value.
    bool await_ready() { return handle.done(); }
    auto await_suspend(Handle waiting, int line = __builtin_LINE())
    {
        handle.promise().awaiter = waiting;
        ORACLE_MARK(ORACLE_AWAITS, waiting.address(), handle.address());
        return Start::pass(waiting, handle, line);
    }
    int await_resume()
    {
        if (handle.promise().failed)
            throw Failure{1};
        return handle.promise().value;
    }

    std::coroutine_handle<promise_type> handle;

private:
    explicit Task(std::coroutine_handle<promise_type> own) : handle(own) {}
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
