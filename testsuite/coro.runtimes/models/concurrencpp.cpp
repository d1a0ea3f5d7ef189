// The awaiter is in a union, under one status that is atomic and another that says which member.
// expect: leaf direct
// expect: leaf any
// expect: leaf shared
// expect: leaf
#include <atomic>
#include <memory>

#include "model.h"

namespace concurrencpp::details
{

struct when_any_context {
    std::atomic<const void *> m_status = nullptr; // the winner
    Handle m_coro_handle;
};

struct shared_await_context {
    shared_await_context *next = nullptr;
    Handle caller_handle;
};

struct shared_result_state_base {
    std::atomic<shared_await_context *> m_awaiters;

    explicit shared_result_state_base(shared_await_context *first) : m_awaiters(first) {}
};

struct consumer_context {
    enum class consumer_status {
        idle,
        await,
        when_any,
        shared
    };

    consumer_status m_status = consumer_status::idle;
    union storage {
        Handle caller_handle;
        std::shared_ptr<when_any_context> when_any_ctx;
        std::weak_ptr<shared_result_state_base> shared_ctx;

        storage() {}
        ~storage() {}
    } m_storage;
};

struct result_state {
    enum class pc_state {
        idle,
        consumer_set
    };

    std::atomic<pc_state> m_pc_state = pc_state::idle;
    consumer_context m_consumer;

    consumer_context::storage &consume(consumer_context::consumer_status how)
    {
        m_consumer.m_status = how;
        m_pc_state = pc_state::consumer_set;
        return m_consumer.m_storage;
    }
};

template <class Result> struct result_coro_promise : Unowned<std::suspend_never> {
    result_state m_result_state;

    Result get_return_object() { return {m_result_state}; }
};

} // namespace concurrencpp::details

using namespace concurrencpp::details;
using enum consumer_context::consumer_status;

struct Result {
    using promise_type = result_coro_promise<Result>;
    result_state &state;
};

Result leaf()
{
    co_await Pause();
    probe(); // @leaf
    paused = parked;
}

// Waits for leaf(), and leaves its handle where `slot` says.
struct Await : Park {
    Handle &slot;

    explicit Await(Handle &place) : slot(place) {}
    void await_suspend(Handle waiting) { parked = slot = waiting; }
};

Task top()
{
    auto race = std::make_shared<when_any_context>();
    shared_await_context waiter;
    auto list = std::make_shared<shared_result_state_base>(&waiter);

    co_await Await(leaf().state.consume(await).caller_handle); // @direct

    std::construct_at(&leaf().state.consume(when_any).when_any_ctx, race);
    co_await Await(race->m_coro_handle); // @any

    std::construct_at(&leaf().state.consume(shared).shared_ctx, list);
    co_await Await(waiter.caller_handle); // @shared

    // The race has been won, so this one has lost.
    race->m_status = &waiter;
    std::construct_at(&leaf().state.consume(when_any).when_any_ctx, race);
    co_await Park();
    co_return 1;
}

int main()
{
    run(top(), 1);
}
