// SPDX-License-Identifier: GPL-3.0-or-later
// Times folly's walk of its own async stack, which needs frame pointers and stops short of main.
#include "timing.h"

#if __has_include(<folly/coro/Task.h>)
#include <cmath>
#include <folly/coro/BlockingWait.h>
#include <folly/coro/Task.h>
#include <folly/debugging/symbolizer/StackTrace.h>

static double time_walk(int awaiters)
{
    constexpr int repeats = 4000;
    constexpr int room = 256;
    uintptr_t pcs[room];
    double best = INFINITY;

    for (int round = 0; round < ROUNDS; round++) {
        double start = now_ns();
        for (int repeat = 0; repeat < repeats; repeat++)
            require(folly::symbolizer::getAsyncStackTraceSafe(pcs, room) > awaiters,
                    "folly finds every awaiter");
        best = least(best, (now_ns() - start) / repeats);
    }
    return best;
}

static folly::coro::Task<double> chain(int left, int awaiters)
{
    if (left == 0)
        co_return time_walk(awaiters);
    co_return co_await chain(left - 1, awaiters);
}

int main()
{
    double shallow = folly::coro::blockingWait(chain(8, 8));
    double deep = folly::coro::blockingWait(chain(72, 72));

    report("A chain of 8 alone", "folly's walker", shallow);
    report("Each further awaiter", "folly's walker", (deep - shallow) / 64);
}
#endif
