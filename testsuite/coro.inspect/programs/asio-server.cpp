// A hung Asio server: an acceptor, and three sessions whose clients say nothing.
#include <utility>

#include <boost/asio.hpp>

#include "hang.h"

namespace asio = boost::asio;
using asio::ip::tcp;

asio::awaitable<size_t> read_request(tcp::socket &socket)
{
    char bytes[64];

    co_return co_await socket.async_read_some(asio::buffer(bytes), asio::use_awaitable); // @read
}

asio::awaitable<void> session(tcp::socket socket)
{
    for (;;)
        co_await read_request(socket); // @session
}

asio::awaitable<void> accept_all(tcp::acceptor &acceptor)
{
    for (;;) {
        tcp::socket socket = co_await acceptor.async_accept(asio::use_awaitable); // @accept

        asio::co_spawn(acceptor.get_executor(), session(std::move(socket)), asio::detached);
    }
}

int main()
{
    asio::io_context context;
    tcp::acceptor acceptor(context, {asio::ip::address_v4::loopback(), 0});
    std::vector<tcp::socket> clients;

    asio::co_spawn(context, accept_all(acceptor), asio::detached);
    for (int i = 0; i < 5; i++)
        clients.emplace_back(context).connect(acceptor.local_endpoint());
    // Two leave again, and their sessions end.
    clients.pop_back();
    clients.pop_back();
    while (context.run_one_for(std::chrono::milliseconds(200))) {
    }
    announce();
    context.run(); // @main
}
