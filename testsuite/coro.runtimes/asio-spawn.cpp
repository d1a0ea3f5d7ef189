// Asio's ways to await another thread of execution, on a pool, where tasks change threads.
// expect: leaf child co_spawn.hpp use_awaitable.hpp spawn co_spawn.hpp
// expect: leaf child co_spawn.hpp use_awaitable.hpp adapted co_spawn.hpp
// expect: leaf child co_spawn.hpp awaitable_operators.hpp both co_spawn.hpp
// expect: leaf child co_spawn.hpp awaitable_operators.hpp both co_spawn.hpp
// expect: leaf child co_spawn.hpp use_awaitable.hpp nested co_spawn.hpp awaitable_operators.hpp either co_spawn.hpp
// expect: leaf child co_spawn.hpp
#include <utility>

#ifdef STANDALONE
#include <asio/as_tuple.hpp>
#include <asio/bind_executor.hpp>
#include <asio/detached.hpp>
#include <asio/experimental/awaitable_operators.hpp>
#include <asio/steady_timer.hpp>
#include <asio/strand.hpp>
#include <asio/thread_pool.hpp>
#include <asio/use_awaitable.hpp>
#else
#include <boost/asio/as_tuple.hpp>
#include <boost/asio/bind_executor.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/experimental/awaitable_operators.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/asio/use_awaitable.hpp>
namespace asio = boost::asio;
#endif

using namespace asio::experimental::awaitable_operators;
using namespace std::chrono_literals;

extern "C" void probe();

asio::awaitable<void> sleep_for(std::chrono::milliseconds time)
{
    asio::steady_timer timer(co_await asio::this_coro::executor, time);
    co_await timer.async_wait(asio::use_awaitable);
}

asio::awaitable<int> leaf()
{
    co_await sleep_for(1ms);
    probe(); // @leaf
    co_return 1;
}

asio::awaitable<int> child()
{
    co_await sleep_for(1ms);
    co_return 1 + co_await leaf(); // @child
}

asio::awaitable<int> nested()
{
    auto executor = co_await asio::this_coro::executor;
    co_return co_await asio::co_spawn(executor, child(), asio::use_awaitable); // @nested
}

asio::awaitable<void> top()
{
    auto executor = co_await asio::this_coro::executor;
    auto adapted = asio::bind_executor(executor, asio::as_tuple(asio::use_awaitable));
    co_await asio::co_spawn(executor, child(), asio::use_awaitable); // @spawn
    co_await asio::co_spawn(executor, child(), adapted);             // @adapted
    co_await (child() && child());                                   // @both
    co_await (nested() || sleep_for(1h));                            // @either
    asio::co_spawn(executor, child(), asio::detached);
}

int main()
{
    asio::thread_pool pool(4);
    asio::co_spawn(asio::make_strand(pool), top(), asio::detached);
    pool.join();
}
