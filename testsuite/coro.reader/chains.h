/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Chains of awaiters, of any length, that call back from their innermost coroutine. */
#ifndef READER_CHAINS_H
#define READER_CHAINS_H

#include "../cases/task.h"
#include "check.h"

#include <vector>

using Leaf = void (*)();

// The running coroutine first, then its awaiters.
inline thread_local std::vector<Task::Handle> chain;

struct Enlist {
    bool await_ready() { return false; }
    bool await_suspend(Task::Handle own)
    {
        chain.insert(chain.begin(), own);
        return false;
    }
    void await_resume() {}
};

// `ballast` moves the suspend index far from the start of the frame, where clang puts it last.
template <size_t ballast = 1> Task nest(int awaiters, Leaf leaf)
{
    volatile char unused[ballast];

    unused[0] = 0;
    if (awaiters < ROOM)
        co_await Enlist{};
    if (awaiters == 0)
        leaf();
    else
        co_await nest<ballast>(awaiters - 1, leaf);
    co_return unused[0];
}

template <size_t ballast = 1> void under_awaiters(int awaiters, Leaf leaf)
{
    Task task = nest<ballast>(awaiters, leaf);

    chain.clear();
    task.handle.resume();
    CHECK(task.handle.done());
}

struct Trace {
    sframe_coro_frame frames[ROOM];
    int count = 0;
    std::vector<uint64_t> awaiters;
    sframe_coro_end end;
    sframe_coro_end splice_end;

    explicit Trace(sframe_coro_cursor &cursor)
    {
        count = take_frames(&cursor, frames);
        for (int index = 0; index < count; index++) {
            if (frames[index].kind == SFRAME_CORO_KIND_AWAITER)
                awaiters.push_back(frames[index].coroutine);
        }
        end = sframe_coro_trace_end(&cursor);
        splice_end = sframe_coro_splice_end(&cursor);
    }
};

NOINLINE inline Trace trace_here(uint32_t flags = 0)
{
    sframe_coro_options options = {sizeof options, flags, 0, nullptr};
    sframe_coro_cursor cursor;

    CHECK(sframe_coro_start(&cursor, &options));
    return Trace(cursor);
}

// The trace holds the first `count` awaiters of `chain`, and no other.
inline void check_awaiters(const Trace &trace, size_t count)
{
    CHECK_EQUAL(trace.awaiters.size(), count);
    for (size_t index = 0; index < count; index++)
        CHECK_EQUAL(trace.awaiters[index], chain[index + 1].address());
}

#endif
