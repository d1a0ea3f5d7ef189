// SPDX-License-Identifier: GPL-3.0-or-later
// Joins. Each operand is wrapped in a helper coroutine, which reaches the joiner through a gate.
#ifndef ORACLE_JOINS_H
#define ORACLE_JOINS_H

#include <atomic>

#include "tasks.h"

// A gate's `arrive` gives the joiner if that is to go on. The joiner itself arrives too, once it
// has started the operands. The last to arrive deletes the gate.
template <class Count> struct Counter {
    Count remaining = 3;
    Handle awaiter;

    void attach(Handle waiting) { awaiter = waiting; }
    Handle arrive(bool)
    {
        if (--remaining > 0)
            return nullptr;
        Handle joiner = awaiter;
        delete this;
        return joiner;
    }
};

using Latch = Counter<std::atomic<int>>;

struct Callback {
    virtual ~Callback() = default;
    virtual Handle arrive(bool is_operand) = 0;
};

struct CountingCallback : Callback {
    int remaining = 3;
    Handle awaiter;

    void attach(Handle waiting) { awaiter = waiting; }
    Handle arrive(bool) override
    {
        Handle joiner = --remaining == 0 ? awaiter : nullptr;
        if (joiner)
            delete this;
        return joiner;
    }
};

// The first operand to finish wins. The loser runs on, with the joiner's handle still in sight.
struct Race {
    int users = 3;
    int remaining = 2;
    bool is_won = false;
    Handle awaiter;

    void attach(Handle waiting) { awaiter = waiting; }
    Handle arrive(bool is_operand)
    {
        bool counts = !is_operand || !std::exchange(is_won, true);
        Handle joiner = counts && --remaining == 0 ? awaiter : nullptr;
        if (--users == 0)
            delete this;
        return joiner;
    }
};

template <class Gate> struct Operand {
    struct promise_type;
    using Own = std::coroutine_handle<promise_type>;

    struct Arrive : std::suspend_always {
        Handle await_suspend(Own self) noexcept
        {
            begin_waking(self);
            Handle target = Transfer::pass(self, self.promise().gate->arrive(true), 0);
            self.destroy();
            return target;
        }
    };

    struct promise_type : Result {
        Gate *gate = nullptr;

        Operand get_return_object() { return {created(*this)}; }
        Stop initial_suspend() noexcept { return {}; }
        Arrive final_suspend() noexcept { return {}; }
    };

    Own handle;
};

template <class Gate, class Awaitable> Operand<Gate> operand(Awaitable task)
{
    co_return co_await task;
}

// The operands know the gate as a `Face`.
template <class Gate, class Face = Gate> struct Join : std::suspend_always {
    Operand<Face> operands[2];

    template <class Left, class Right>
    Join(Left left, Right right)
        : operands{operand<Face>(std::move(left)), operand<Face>(std::move(right))}
    {
    }

    bool await_suspend(Handle waiting, int line = __builtin_LINE())
    {
        Gate *gate = new Gate;

        gate->attach(waiting);
        ORACLE_MARK(ORACLE_SUSPENDS, waiting.address(), line);
        for (Operand<Face> each : operands) {
            each.handle.promise().gate = gate;
            ORACLE_MARK(ORACLE_AWAITS, waiting.address(), each.handle.address());
            each.handle.resume();
        }
        if (!gate->arrive(false))
            return true;
        ORACLE_MARK(ORACLE_DOES_NOT_WAIT, waiting.address(), 0);
        return false;
    }
};

#endif
