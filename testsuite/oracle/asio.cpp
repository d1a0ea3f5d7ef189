// SPDX-License-Identifier: GPL-3.0-or-later
// For the oracle: unmodified Boost.Asio, which awaits each coroutine in the one that created it.
#include <utility>

#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/post.hpp>
#include <boost/asio/use_awaitable.hpp>

#include "work.h"

namespace asio = boost::asio;

static asio::awaitable<unsigned> descend(unsigned seed, int depth)
{
    if (mix(seed) % 2 == 0)
        co_await asio::post(co_await asio::this_coro::executor, asio::use_awaitable);
    for (int i = 0; i < depth; i++)
        seed += co_await descend(mix(seed), depth - 1);
    co_return crowd_registers(seed);
}

static void run_once()
{
    ORACLE_MARK(ORACLE_CREATORS_AWAIT, 0, 0);
    asio::io_context context;
    asio::co_spawn(context, descend(1, 3), asio::detached);
    context.run();
}

ORACLE_MAIN(run_once)
