// A shared task has a ring of waiters in a variant. It starts before the ring has its first.
// expect: started child top
// expect: resumed child top
#include <variant>

#include "model.h"

namespace vk::intrusive::details
{

struct list_node_base {
    list_node_base *m_prev = this;
    list_node_base *m_next = this;
};

} // namespace vk::intrusive::details

using Node = vk::intrusive::details::list_node_base;

struct Waiter : Node {
    Handle handle;
};

namespace kphp::coro::shared_task_impl
{

template <class Shared> struct promise_base : Unowned<std::suspend_always> {
    std::variant<std::monostate, bool, Node> m_state;

    Shared get_return_object() { return {{}, *this, {}}; }
    void return_void() { paused = static_cast<Waiter *>(std::get<Node>(m_state).m_prev)->handle; }
};

} // namespace kphp::coro::shared_task_impl

struct Shared : std::suspend_always {
    using promise_type = kphp::coro::shared_task_impl::promise_base<Shared>;

    promise_type &promise;
    Waiter waiter;

    void await_suspend(Handle waiting)
    {
        Node &sentinel = promise.m_state.emplace<Node>();

        std::coroutine_handle<promise_type>::from_promise(promise).resume();
        waiter.handle = waiting;
        waiter.m_prev = waiter.m_next = &sentinel;
        sentinel.m_prev = sentinel.m_next = &waiter;
    }
};

Shared shared()
{
    probe(); // @started
    co_await Pause();
    probe(); // @resumed
}

Task child()
{
    co_await shared(); // @child
    co_return 1;
}

Task top()
{
    co_return co_await child(); // @top
}

int main()
{
    run(top(), 1);
}
