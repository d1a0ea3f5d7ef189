// SPDX-License-Identifier: GPL-3.0-or-later
// For the oracle: joins, whose operands lead to the joining coroutine through a shared counter.
#include "work.h"

struct Counter {
    int remaining = 0;
    Handle joiner;
};

struct Operand {
    struct promise_type;
    using Own = std::coroutine_handle<promise_type>;

    struct Arrive : std::suspend_always {
        Handle await_suspend(Own self) noexcept
        {
            Counter *counter = self.promise().counter;
            return Transfer::pass(self, --counter->remaining == 0 ? counter->joiner : Handle(), 0);
        }
    };

    struct promise_type {
        Counter *counter = nullptr;

        Operand get_return_object()
        {
            ORACLE_MARK(ORACLE_CREATED, Own::from_promise(*this).address(), 0);
            return {Own::from_promise(*this)};
        }
        Stop initial_suspend() noexcept { return {}; }
        Arrive final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { abort(); }
    };

    Own handle;
};

struct Both {
    Operand operands[2];
    Counter counter;

    bool await_ready() { return false; }
    bool await_suspend(Handle waiting, int line = __builtin_LINE())
    {
        counter = {3, waiting};
        ORACLE_MARK(ORACLE_SUSPENDS, waiting.address(), line);
        for (Operand &each : operands) {
            each.handle.promise().counter = &counter;
            ORACLE_MARK(ORACLE_AWAITS, waiting.address(), each.handle.address());
            each.handle.resume();
        }
        if (--counter.remaining > 0)
            return true;
        ORACLE_MARK(ORACLE_DOES_NOT_WAIT, waiting.address(), 0);
        return false;
    }
    void await_resume()
    {
        for (Operand &each : operands)
            each.handle.destroy();
    }
};

static Lazy tree(unsigned seed, int depth);

static Operand operand(unsigned seed, int depth)
{
    mix(co_await tree(seed, depth));
}

static Lazy tree(unsigned seed, int depth)
{
    co_await Pause{{}, mix(seed) % 2 == 0};
    if (depth > 0) {
        Both both{{operand(mix(seed + 1), depth - 1), operand(mix(seed + 2), depth - 1)}, {}};
        co_await both;
    }
    co_return mix(seed);
}

static void run_rounds()
{
    for (unsigned round = 0; round < 4; round++)
        wait_for(tree(round, 2));
}

ORACLE_MAIN(run_rounds)
