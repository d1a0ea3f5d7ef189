// SPDX-License-Identifier: GPL-3.0-or-later
// For the oracle: tasks that finish inside their own await_suspend, whose frames the allocator then
// gives to others that wait at the same co_await.
#include "work.h"

struct OutlinedHurry : Hurry {
    [[gnu::noinline]] void await_suspend(Handle self, int line = __builtin_LINE())
    {
        Hurry::await_suspend(self, line);
    }
};

template <class Child, class Awaiter> Child child(bool waits)
{
    Awaiter hurry{};

    hurry.waits = waits;
    co_await hurry;
    co_return mix(waits);
}

template <class Child, class Awaiter> Lazy parent()
{
    for (unsigned round = 0; round < 4; round++)
        co_await child<Child, Awaiter>(round % 2 != 0);
    co_return 0;
}

template <class... Children> void run_each()
{
    (wait_for(parent<Children, Hurry>()), ...);
    (wait_for(parent<Children, OutlinedHurry>()), ...);
}

static void run_all()
{
    run_each<Lazy, Task<Call, Call>, Task<Call, Transfer>>();
}

ORACLE_MAIN(run_all)
