// Fibers of asio::spawn: three wait for a long time, and three have finished.
#include <utility>

#include <boost/asio/detached.hpp>
#include <boost/asio/io_context.hpp>
#include <boost/asio/spawn.hpp>
#include <boost/asio/steady_timer.hpp>

#include "hang.h"

namespace asio = boost::asio;

[[gnu::noinline]] void nap(asio::io_context &context, int hours, const asio::yield_context &yield)
{
    asio::steady_timer timer(context, std::chrono::hours(hours));

    timer.async_wait(yield); // @nap
}

int main()
{
    asio::io_context context;
    int finished = 0;

    for (int i = 0; i < 6; i++) {
        auto body = [&, i](const asio::yield_context &yield) {
            nap(context, i % 2, yield); // @body
            finished++;
        };

        asio::spawn(context, body, asio::detached);
    }
    while (finished < 3)
        context.run_one();
    context.poll();
    hang();
}
