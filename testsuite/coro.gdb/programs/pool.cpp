// Asio tasks on a pool of threads. They are made by the last thread to start, so that their frames
// lie above the stacks of some threads. With an argument, each then waits for ever.
#include <utility>

#include <boost/asio.hpp>

#include "../../coro.inspect/programs/hang.h"

namespace asio = boost::asio;

enum {
    TASKS = 40
};

std::chrono::milliseconds delay(1);
std::atomic<int> waiting;

[[gnu::noinline]] int note(int key)
{
    static volatile int seen;

    seen = key; // @note
    return key;
}

asio::awaitable<int> read_row(int key)
{
    asio::steady_timer timer(co_await asio::this_coro::executor, delay);

    waiting++;                                      // @start
    co_await timer.async_wait(asio::use_awaitable); // @wait
    note(key);                                      // @woken
    co_return key * 2;
}

asio::awaitable<int> run_query(int key, asio::thread_pool &other)
{
    int tries = key + 1;
    int row = co_await read_row(key); // @query

    note(row);                                                            // @queried
    co_await asio::post(asio::bind_executor(other, asio::use_awaitable)); // @move
    note(tries);                                                          // @moved
    co_return row + tries;
}

asio::awaitable<void> handle_request(int key, asio::thread_pool &other)
{
    long budget = key + 100;

    budget -= co_await run_query(key, other); // @request
    note(static_cast<int>(budget));
}

int main(int count, char **)
{
    asio::thread_pool first(1);
    asio::thread_pool pool(3);
    asio::thread_pool other(1);

    if (count > 1)
        delay = std::chrono::hours(1);
    asio::post(first, [&] {
        for (int key = 0; key < TASKS; key++)
            asio::co_spawn(pool, handle_request(key, other), asio::detached);
    });
    first.join();
    while (count > 1 && waiting < TASKS)
        usleep(1000);
    if (count > 1)
        hang();
    pool.join();
    other.join();
}
