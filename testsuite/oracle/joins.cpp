// SPDX-License-Identifier: GPL-3.0-or-later
// For the oracle: nested joins, whose links come from joins.ini.
#include "joins.h"

#include "work.h"

static Lazy tree(unsigned seed, int depth)
{
    co_await Pause{{}, mix(seed) % 2 == 0};
    if (depth > 0) {
        Join<Counter<int>> both(tree(mix(seed + 1), depth - 1), tree(mix(seed + 2), depth - 1));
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
