// A coroutine dies with its frame in no register, while another frame of the same coroutine lives.
// That one's awaiters must never be taken for its own.
// expect: handler leaf mine main
// expect: handler leaf mine main
// expect: handler leaf mine main
// expect: handler hands_on main
#include <assert.h>

#include "crash.h"

[[gnu::noinline]] Fatal leaf(int rows)
{
    co_await Pause{};
    assert(rows > 0); // @leaf
    co_await Pause{};
    co_return rows;
}

[[gnu::noinline]] Fatal mine(int rows)
{
    co_return co_await leaf(rows); // @mine
}

[[gnu::noinline]] Fatal theirs(int rows)
{
    co_return co_await leaf(rows); // @theirs
}

struct Rival {
    Leaf awaiter;
    int resumptions;
};

// The rival has finished; or waits further on; or waits where the other did, and only then may
// the trace stop short.
const Rival rivals[] = {{leaf, 3}, {theirs, 2}, {theirs, 1}};

void report()
{
    probe(); // @handler
    _exit(0);
}

// The coroutine that calls this has suspended, so it may lose its frame during the call.
[[noreturn, gnu::noinline]] void destroy_and_abort(std::coroutine_handle<> suspended)
{
    suspended.destroy();
    abort();
}

struct HandOn : std::suspend_always {
    bool is_fatal;

    [[gnu::always_inline]] void await_suspend(std::coroutine_handle<> waiting)
    {
        if (is_fatal)
            destroy_and_abort(waiting);
    }
};

[[gnu::noinline]] Fatal hands_on(bool is_fatal)
{
    co_await HandOn{{}, is_fatal}; // @hands_on
    co_return 0;
}

[[gnu::noinline]] Fatal bystander()
{
    co_return co_await hands_on(false); // @bystander
}

int main(int argc, char **)
{
    for (Rival rival : rivals) {
        if (!is_doomed_child(report))
            continue;

        Fatal task = rival.awaiter(1);

        paused = task.handle;
        for (int i = 0; i < rival.resumptions; i++)
            paused.resume();
        run(mine(argc - 1), 0); // @main
    }
    if (is_doomed_child(report)) {
        Fatal task = bystander();

        run_loop(task.handle);
        run(hands_on(true), 0); // @main
    }
}
