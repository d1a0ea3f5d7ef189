// A server on three threads, whose two routes await one busy leaf. It prints its port.
// A request is one byte: h or l for a route, q to quit.
#include <iostream>
#include <thread>
#include <utility>

#include <boost/asio.hpp>

#include "burn.h"

namespace asio = boost::asio;
using asio::use_awaitable;
using asio::ip::tcp;

// It may go on in another thread, with its awaiters on no stack at all.
asio::awaitable<void> leaf()
{
    co_await asio::post(co_await asio::this_coro::executor, use_awaitable);
    burn(0.002);
}

asio::awaitable<void> heavy_parent()
{
    for (int i = 0; i < 3; i++)
        co_await leaf();
}

asio::awaitable<void> light_parent()
{
    co_await leaf();
}

asio::awaitable<void> serve(tcp::socket socket, asio::io_context &context)
{
    for (char request = 0; request != 'q';) {
        co_await socket.async_read_some(asio::buffer(&request, 1), use_awaitable);
        if (request == 'h')
            co_await heavy_parent();
        else if (request == 'l')
            co_await light_parent();
        co_await socket.async_write_some(asio::buffer(&request, 1), use_awaitable);
    }
    context.stop();
}

asio::awaitable<void> accept_all(asio::io_context &context)
{
    tcp::acceptor acceptor(context, {asio::ip::address_v4::loopback(), 0});

    std::cout << acceptor.local_endpoint().port() << '\n' << std::flush;
    for (;;) {
        tcp::socket socket = co_await acceptor.async_accept(use_awaitable);
        asio::co_spawn(context, serve(std::move(socket), context), asio::detached);
    }
}

int main()
{
    const auto longest_life = std::chrono::minutes(2);
    asio::io_context context;
    auto work = [&] { context.run_for(longest_life); };

    asio::co_spawn(context, accept_all(context), asio::detached);
    std::jthread second(work);
    std::jthread third(work);
    work();
}
