// A race is run by a helper, whose parameter is an event in the frame of the coroutine that waits
// for it. The helper outlives the race, and only its own flag says so.
// expect: leaf controller any
// expect: loser controller
#include <atomic>
#include <type_traits>

#include "model.h"

namespace coro
{

struct event {
    struct awaiter : std::suspend_always {
        event &source;
        Handle m_awaiting_coroutine;

        void await_suspend(Handle waiting)
        {
            m_awaiting_coroutine = waiting;
            source.m_state = this;
        }
    };

    std::atomic<void *> m_state = nullptr;
};

namespace detail
{

struct task_self_deleting {
    struct promise_type : Unowned<std::suspend_always> {
        task_self_deleting get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
    };

    Handle handle;
};

template <class T>
concept operand = std::is_pointer_v<T>;

// clang mangles the constraint in a way that older demanglers cannot read.
template <operand Operand>
[[gnu::noinline]] task_self_deleting make_when_any_controller_task(Operand make, event &notify)
{
    std::atomic<bool> first_completed = false;

    co_await make(first_completed, notify); // @controller
}

} // namespace detail
} // namespace coro

Task leaf(std::atomic<bool> &first_completed, coro::event &notify)
{
    co_await Pause();
    probe(); // @leaf
    first_completed = true;
    paused = static_cast<coro::event::awaiter *>(notify.m_state.load())->m_awaiting_coroutine;
    co_await Park();
    probe(); // @loser
    paused = parked;
    co_return 1;
}

Task top()
{
    coro::event notify;

    coro::detail::make_when_any_controller_task(leaf, notify).handle.resume();
    co_await coro::event::awaiter{{}, notify, {}}; // @any
    co_await Unpark();
    co_return 1;
}

int main()
{
    run(top(), 1);
}
