// SPDX-License-Identifier: GPL-3.0-or-later
// Jobs that nothing awaits, though their promises lead to other coroutines.
#ifndef ORACLE_DECOYS_H
#define ORACLE_DECOYS_H

#include "work.h"

template <class Promise> struct Job {
    using promise_type = Promise;

    std::coroutine_handle<Promise> handle;

    Job(std::coroutine_handle<Promise> own) : handle(own) {}
};

template <class Promise, class Awaitable> Job<Promise> job(Awaitable task)
{
    co_return co_await task;
}

inline void (*volatile on_job_done)(Handle) = [](Handle done) { done.destroy(); };

struct Report : std::suspend_always {
    void await_suspend(Handle self) noexcept
    {
        ORACLE_MARK(ORACLE_SUSPENDS, self.address(), 0);
        on_job_done(self);
    }
};

// Points at the job that was queued before it, also while it runs.
struct Stacked : Result {
    static inline Stacked *top;

    Stacked *sibling = nullptr;

    auto get_return_object() { return created(*this); }
    Stop initial_suspend() noexcept { return {}; }
    Report final_suspend() noexcept { return {}; }
};

template <class... Awaitables> void run_stacked(Awaitables... tasks)
{
    for (Job<Stacked> each : {job<Stacked>(std::move(tasks))...})
        each.handle.promise().sibling = std::exchange(Stacked::top, &each.handle.promise());
    while (Stacked *promise = Stacked::top) {
        Stacked::top = promise->sibling;
        std::coroutine_handle<Stacked>::from_promise(*promise).resume();
    }
}

// As it finishes, it starts the job that the scheduler has put behind it.
struct Relayed : Result {
    struct StartSibling : std::suspend_always {
        Handle await_suspend(std::coroutine_handle<Relayed> self) noexcept
        {
            Handle target = Transfer::pass(self, self.promise().sibling, 0);
            self.destroy();
            return target;
        }
    };

    Handle sibling;

    auto get_return_object() { return created(*this); }
    Stop initial_suspend() noexcept { return {}; }
    StartSibling final_suspend() noexcept { return {}; }
};

template <class First, class Second> void run_relayed(First first, Second second)
{
    Job<Relayed> leader = job<Relayed>(std::move(first));

    leader.handle.promise().sibling = job<Relayed>(std::move(second)).handle;
    Loop::current->post(leader.handle);
}

// Remembers who spawned it, for its log.
struct Spawned : Result {
    Handle spawner;

    auto get_return_object() { return created(*this); }
    Stop initial_suspend() noexcept { return {}; }
    Report final_suspend() noexcept
    {
        sink = spawner ? 1 : 0;
        return {};
    }
};

// Leaves its handle in the job's promise, as an awaiter would, but does not wait for the job.
struct Spawn : Pause {
    Job<Spawned> spawned;

    template <class Awaitable> Spawn(Awaitable task) : spawned(job<Spawned>(std::move(task))) {}

    void await_suspend(Handle self, int line = __builtin_LINE())
    {
        spawned.handle.promise().spawner = self;
        Loop::current->post(spawned.handle);
        Pause::await_suspend(self, line);
    }
};

#endif
