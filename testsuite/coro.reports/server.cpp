// An ordinary Asio server, with a client of its own. It throws for an unknown user, and fails an
// assert for an empty name.
#include <cassert>
#include <map>
#include <string>
#include <utility>

#include <boost/asio.hpp>

namespace asio = boost::asio;
using asio::ip::tcp;

const std::map<std::string, int> balances = {{"ada", 36}};

asio::awaitable<int> find_balance(std::string user)
{
    asio::steady_timer database(co_await asio::this_coro::executor, std::chrono::milliseconds(1));
    co_await database.async_wait(asio::use_awaitable);
    assert(!user.empty()); // @assert
    if (!balances.contains(user))
        throw std::out_of_range("no such user: " + user); // @throw
    co_return balances.at(user);
}

asio::awaitable<std::string> answer(std::string request)
{
    int balance = co_await find_balance(request); // @answer
    co_return std::to_string(balance) + "\n";
}

asio::awaitable<void> serve(tcp::socket client)
{
    std::string line;
    co_await asio::async_read_until(client, asio::dynamic_buffer(line), '\n', asio::use_awaitable);
    line.pop_back();
    std::string reply = co_await answer(line); // @serve
    co_await asio::async_write(client, asio::buffer(reply), asio::use_awaitable);
}

asio::awaitable<void> accept_one(tcp::acceptor &acceptor)
{
    tcp::socket client = co_await acceptor.async_accept(asio::use_awaitable);
    co_await serve(std::move(client)); // @accept
}

int main(int argc, char **argv)
{
    asio::io_context context;
    tcp::acceptor acceptor(context, {asio::ip::address_v4::loopback(), 0});
    tcp::socket client(context);

    client.connect(acceptor.local_endpoint());
    asio::write(client, asio::buffer(std::string(argc > 1 ? argv[1] : "") + "\n"));
    asio::co_spawn(context, accept_one(acceptor), [](std::exception_ptr error) {
        if (error)
            std::rethrow_exception(error);
    });
    context.run(); // @main
}
