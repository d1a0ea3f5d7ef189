// A small runtime with the names and layout of KPHP's async stack, for runtimes/kphp.ini.
// expect: first child top resume main
// expect: resumed child top resume main
// expect: first child started resume main
// expect: resumed child started resume main
#include <coroutine>
#include <stdlib.h>

extern "C" void probe();

namespace kphp::coro
{

struct stack_frame;
struct async_stack_root;

struct async_stack_frame {
    async_stack_frame *caller_async_stack_frame = nullptr;
    coro::async_stack_root *async_stack_root = nullptr;
    void *return_address = nullptr;
};

struct async_stack_root {
    async_stack_frame *top_async_stack_frame = nullptr;
    stack_frame *stop_sync_stack_frame = nullptr;
};

class async_stack_element
{
    async_stack_frame m_async_stack_frame;

public:
    async_stack_frame &node() { return m_async_stack_frame; }
};

[[gnu::noinline]] void resume(std::coroutine_handle<> handle, async_stack_root &stack_root)
{
    stack_frame *outer = stack_root.stop_sync_stack_frame;
    stack_root.stop_sync_stack_frame = static_cast<stack_frame *>(__builtin_frame_address(0));
    handle.resume(); // @resume
    stack_root.stop_sync_stack_frame = outer;
}

struct task {
    struct promise_type;
    using handle_type = std::coroutine_handle<promise_type>;

    struct pop {
        bool await_ready() noexcept { return false; }
        std::coroutine_handle<> await_suspend(handle_type done) noexcept
        {
            async_stack_frame &own = done.promise().node();
            own.async_stack_root->top_async_stack_frame = own.caller_async_stack_frame;
            return std::coroutine_handle<>::from_address(done.promise().m_next);
        }
        void await_resume() noexcept {}
    };

    struct promise_type : async_stack_element {
        void *m_next = std::noop_coroutine().address();

        task get_return_object() { return {handle_type::from_promise(*this)}; }
        std::suspend_always initial_suspend() noexcept { return {}; }
        pop final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { abort(); }
    };

    void push(handle_type waiting, void *return_address)
    {
        async_stack_frame &caller = waiting.promise().node();
        handle.promise().node() = {&caller, caller.async_stack_root, return_address};
        handle.promise().m_next = waiting.address();
        caller.async_stack_root->top_async_stack_frame = &handle.promise().node();
    }

    bool await_ready() { return false; }
    [[gnu::noinline]] std::coroutine_handle<> await_suspend(handle_type waiting)
    {
        push(waiting, __builtin_return_address(0));
        return handle;
    }
    void await_resume() { handle.destroy(); }

    handle_type handle;
};

// Starts its task inside await_suspend, as when_all does. The task's node then holds a return
// address that is on the native stack too.
struct start_inline : task {
    [[gnu::noinline]] bool await_suspend(handle_type waiting)
    {
        push(waiting, __builtin_return_address(0));
        handle.resume();
        return !handle.done();
    }
};

} // namespace kphp::coro

using kphp::coro::task;

std::coroutine_handle<> ready;

struct yield : std::suspend_always {
    void await_suspend(std::coroutine_handle<> waiting) { ready = waiting; }
};

task leaf()
{
    probe(); // @first
    co_await yield();
    probe(); // @resumed
}

task child()
{
    co_await leaf(); // @child
}

task top()
{
    co_await child();                           // @top
    co_await kphp::coro::start_inline{child()}; // @started
}

int main()
{
    kphp::coro::async_stack_root root;
    task first = top();

    first.handle.promise().node().async_stack_root = &root;
    root.top_async_stack_frame = &first.handle.promise().node();
    for (ready = first.handle; !first.handle.done();)
        kphp::coro::resume(ready, root); // @main
    first.handle.destroy();
}
