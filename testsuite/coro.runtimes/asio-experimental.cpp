// Asio's other kinds of coroutine, and its promise, on a pool.
// expect: inner outer partial_promise.hpp use_awaitable.hpp resumed co_spawn.hpp
// expect: remote partial_promise.hpp crossed partial_promise.hpp use_awaitable.hpp resumed co_spawn.hpp
// expect: leaf co_spawn.hpp spawner partial_promise.hpp use_awaitable.hpp resumed co_spawn.hpp
// expect: composing use_awaitable.hpp composed co_spawn.hpp
// expect: leaf co_spawn.hpp composer use_awaitable.hpp composed co_spawn.hpp
// expect: leaf co_spawn.hpp use_awaitable.hpp promised co_spawn.hpp
#include <utility>

#ifdef STANDALONE
#include <asio/co_spawn.hpp>
#include <asio/deferred.hpp>
#include <asio/detached.hpp>
#include <asio/experimental/co_composed.hpp>
#include <asio/experimental/coro.hpp>
#include <asio/experimental/promise.hpp>
#include <asio/experimental/use_promise.hpp>
#include <asio/strand.hpp>
#include <asio/thread_pool.hpp>
#include <asio/use_awaitable.hpp>
#else
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/deferred.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/experimental/co_composed.hpp>
#include <boost/asio/experimental/coro.hpp>
#include <boost/asio/experimental/promise.hpp>
#include <boost/asio/experimental/use_promise.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>
namespace asio = boost::asio;
#endif

using asio::any_io_executor;
using asio::experimental::coro;

extern "C" void probe();

asio::awaitable<void> leaf()
{
    co_await asio::post(co_await asio::this_coro::executor, asio::use_awaitable);
    probe(); // @leaf
}

coro<int> inner(any_io_executor executor)
{
    co_await asio::post(executor, asio::deferred);
    probe(); // @inner
    co_yield 1;
}

coro<int> remote(any_io_executor)
{
    probe(); // @remote
    co_yield 1;
}

coro<int> outer(any_io_executor executor, coro<int> *far)
{
    auto near = inner(executor);

    co_await near;                                             // @outer
    co_await *far;                                             // @crossed
    co_await asio::co_spawn(executor, leaf(), asio::deferred); // @spawner
    co_yield 1;
}

template <typename Token> auto compose(any_io_executor executor, Token &&token)
{
    auto body = [](auto, any_io_executor executor) -> void {
        co_await asio::post(executor, asio::deferred);
        probe();                                                   // @composing
        co_await asio::co_spawn(executor, leaf(), asio::deferred); // @composer
        co_return {};
    };

    return asio::async_initiate<Token, void()>(
        asio::experimental::co_composed<void()>(std::move(body), executor), token, executor);
}

asio::awaitable<void> top(any_io_executor other)
{
    auto executor = co_await asio::this_coro::executor;
    auto far = remote(other);
    auto generator = outer(executor, &far);

    co_await generator.async_resume(asio::use_awaitable); // @resumed
    co_await compose(executor, asio::use_awaitable);      // @composed

    auto promise = asio::co_spawn(executor, leaf(), asio::experimental::use_promise);
    co_await promise(asio::use_awaitable); // @promised
}

int main()
{
    asio::thread_pool pool(4);
    asio::co_spawn(asio::make_strand(pool), top(asio::make_strand(pool)), asio::detached);
    pool.join();
}
