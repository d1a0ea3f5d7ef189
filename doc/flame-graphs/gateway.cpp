// An Asio server that answers each request by calling several backends. It prints its port.
// Usage: gateway BACKENDS-PORT. A request is one byte: b to browse, c to check out.
#include <iostream>
#include <string>
#include <utility>

#include <boost/asio.hpp>

namespace asio = boost::asio;
using asio::awaitable;
using asio::use_awaitable;
using asio::ip::tcp;

tcp::endpoint backends;

awaitable<void> call_backend(tcp::socket &backend, char service)
{
    co_await asio::async_write(backend, asio::buffer(&service, 1), use_awaitable);
    co_await backend.async_read_some(asio::buffer(&service, 1), use_awaitable);
}

awaitable<void> authenticate(tcp::socket &backend)
{
    co_await call_backend(backend, 'a');
}

awaitable<void> look_up_stock(tcp::socket &backend)
{
    co_await call_backend(backend, 's');
}

awaitable<void> quote_shipping(tcp::socket &backend)
{
    co_await call_backend(backend, 'q');
}

awaitable<void> charge_card(tcp::socket &backend)
{
    co_await call_backend(backend, 'c');
}

awaitable<void> browse(tcp::socket &backend)
{
    co_await look_up_stock(backend);
}

awaitable<void> check_out(tcp::socket &backend)
{
    co_await look_up_stock(backend);
    co_await quote_shipping(backend);
    co_await charge_card(backend);
}

awaitable<char> next_request(tcp::socket &client)
{
    char request = 0;

    co_await client.async_read_some(asio::buffer(&request, 1), use_awaitable);
    co_return request;
}

awaitable<void> serve(tcp::socket client)
{
    tcp::socket backend(client.get_executor());

    for (;;) {
        char request = co_await next_request(client);

        if (!backend.is_open())
            co_await backend.async_connect(backends, use_awaitable);
        co_await authenticate(backend);
        if (request == 'c')
            co_await check_out(backend);
        else
            co_await browse(backend);
        co_await asio::async_write(client, asio::buffer(&request, 1), use_awaitable);
    }
}

awaitable<void> accept_clients(asio::io_context &context)
{
    tcp::acceptor acceptor(context, {asio::ip::address_v4::loopback(), 0});

    std::cout << acceptor.local_endpoint().port() << '\n' << std::flush;
    for (;;) {
        tcp::socket client = co_await acceptor.async_accept(use_awaitable);

        asio::co_spawn(context, serve(std::move(client)), asio::detached);
    }
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return EXIT_FAILURE;

    asio::io_context context;

    backends = {asio::ip::address_v4::loopback(),
                static_cast<asio::ip::port_type>(std::stoi(argv[1]))};
    asio::co_spawn(context, accept_clients(context), asio::detached);
    context.run_for(std::chrono::minutes(2));
}
