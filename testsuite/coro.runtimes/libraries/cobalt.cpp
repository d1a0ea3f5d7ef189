// Boost.Cobalt: lazy tasks, eager promises, generators and joins.
// expect: leaf task run
// expect: first start run
// expect: leaf eager promise run
// expect: leaf generator next run
// expect: leaf join.hpp join run
// expect: leaf join.hpp join run
// expect: leaf race.hpp race run
// expect: foreign co_spawn.hpp mixed run
// expect: leaf moved wrapper.hpp
#include <boost/asio/co_spawn.hpp>
#include <boost/asio/detached.hpp>
#include <boost/asio/steady_timer.hpp>
#include <boost/asio/strand.hpp>
#include <boost/asio/thread_pool.hpp>
#include <boost/cobalt.hpp>

namespace asio = boost::asio;
namespace cobalt = boost::cobalt;
using namespace std::chrono_literals;

extern "C" void probe();

cobalt::task<void> sleep_for(std::chrono::milliseconds time)
{
    asio::steady_timer timer(co_await cobalt::this_coro::executor, time);
    co_await timer.async_wait(cobalt::use_op);
}

cobalt::task<int> leaf()
{
    co_await sleep_for(1ms);
    probe(); // @leaf
    co_return 1;
}

cobalt::promise<int> eager()
{
    probe(); // @first
    co_await sleep_for(1ms);
    co_return co_await leaf(); // @eager
}

cobalt::generator<int> numbers()
{
    co_await sleep_for(1ms);
    co_yield co_await leaf(); // @generator
    co_return 0;
}

asio::awaitable<void> foreign()
{
    co_await asio::post(co_await asio::this_coro::executor, asio::use_awaitable);
    probe(); // @foreign
}

cobalt::task<void> top()
{
    co_await leaf();        // @task
    auto started = eager(); // @start
    co_await started;       // @promise
    auto generator = numbers();
    co_await generator;                           // @next
    co_await cobalt::join(leaf(), leaf());        // @join
    co_await cobalt::race(leaf(), sleep_for(1h)); // @race
    auto executor = co_await cobalt::this_coro::executor;
    co_await asio::co_spawn(executor, foreign(), cobalt::use_op); // @mixed
}

cobalt::task<void> on_pool()
{
    co_await leaf(); // @moved
}

cobalt::main co_main(int, char **)
{
    co_await top(); // @run
    asio::thread_pool pool(4);
    cobalt::spawn(asio::make_strand(pool), on_pool(), asio::detached);
    pool.join();
    co_return 0;
}
