// SPDX-License-Identifier: GPL-3.0-or-later
// For the oracle: a runtime that keeps an async stack of nodes, under roots that nest.
#include "../coro.runtimes/roots.h"

#include "work.h"

// Awaits a task as the runtime does, and tells the oracle.
struct Marked : rt::task {
    Marked(rt::task child) : rt::task(child) { ORACLE_MARK(ORACLE_CREATED, link->frame, 0); }

    // The runtime keeps the address that its await_suspend returns to, so that is no tail call.
    [[gnu::always_inline]] void await_suspend(std::coroutine_handle<promise_type> waiting,
                                              int line = __builtin_LINE())
    {
        ORACLE_MARK(ORACLE_AWAITS, waiting.address(), link->frame);
        rt::task::await_suspend(waiting);
        ORACLE_MARK(ORACLE_SUSPENDS, waiting.address(), line);
    }
};

static rt::task descend(unsigned seed, int depth, bool nests)
{
    if (depth > 0) {
        co_await Marked(descend(mix(seed), depth - 1, nests));
        co_await Marked(descend(crowd_registers(seed), depth - 1, false));
    } else if (nests) {
        rt::resume_with_root(*Marked(descend(seed, 2, false)).link);
    }
    mix(seed);
    ORACLE_MARK(ORACLE_FREES_ITSELF, 0, 0);
}

static void run_once()
{
    rt::resume_with_root(*Marked(descend(1, 3, true)).link);
}

ORACLE_MAIN(run_once)
