// SPDX-License-Identifier: GPL-3.0-or-later
// For the oracle: a runtime that keeps an async stack of nodes, under roots that nest. Its names
// are those of coro.runtimes/rooted.ini.
#include "work.h"

namespace rt
{

struct root;

struct node {
    node *caller = nullptr;
    root *owner = nullptr;
    void *return_address = nullptr;
    void *frame = nullptr;
};

struct root {
    node *top = nullptr;
    void *stop_frame = nullptr;
    root *next = nullptr;
};

struct thread_state {
    root *current = nullptr;
};

thread_local thread_state state;

[[gnu::noinline]] void resume_with_root(node &first)
{
    root here{&first, __builtin_frame_address(0), state.current};
    first.owner = state.current = &here;
    while (here.top != nullptr)
        Handle::from_address(here.top->frame).resume();
    state.current = here.next;
}

struct task {
    struct promise_type;
    using Own = std::coroutine_handle<promise_type>;

    struct Pop : std::suspend_always {
        void await_suspend(Own self) noexcept
        {
            ORACLE_MARK(ORACLE_SUSPENDS, self.address(), 0);
            self.promise().link.owner->top = self.promise().link.caller;
        }
    };

    struct promise_type {
        node link;

        task get_return_object()
        {
            link.frame = Own::from_promise(*this).address();
            ORACLE_MARK(ORACLE_CREATED, link.frame, 0);
            return task(Own::from_promise(*this));
        }
        Stop initial_suspend() noexcept { return {}; }
        Pop final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { abort(); }
    };

    explicit task(Own own) : handle(own) {}
    task(const task &) = delete;
    ~task() { handle.destroy(); }

    bool await_ready() { return false; }
    // Has a result so that it is not tail-called, which would lose the return address.
    [[gnu::noinline]] bool await_suspend(Own waiting, int line = __builtin_LINE())
    {
        node &caller = waiting.promise().link;
        handle.promise().link = {&caller, caller.owner, __builtin_return_address(0),
                                 handle.address()};
        ORACLE_MARK(ORACLE_AWAITS, waiting.address(), handle.address());
        ORACLE_MARK(ORACLE_SUSPENDS, waiting.address(), line);
        caller.owner->top = &handle.promise().link;
        return sink != 0xdeadbeef;
    }
    void await_resume() {}

    Own handle;
};

} // namespace rt

static rt::task descend(unsigned seed, int depth, bool nests)
{
    if (depth > 0) {
        co_await descend(mix(seed), depth - 1, nests);
        co_await descend(crowd_registers(seed), depth - 1, false);
    } else if (nests) {
        rt::task inner = descend(seed, 2, false);
        rt::resume_with_root(inner.handle.promise().link);
    }
    mix(seed);
}

static void run_once()
{
    rt::task first = descend(1, 3, true);
    rt::resume_with_root(first.handle.promise().link);
}

ORACLE_MAIN(run_once)
