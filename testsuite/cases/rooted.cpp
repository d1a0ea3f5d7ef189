// expect: leaf middle outer resume main
// The promise holds no coroutine_handle: only the async stack says who awaits whom.
#include <coroutine>
#include <exception>

extern "C" void probe();

namespace rt
{

struct root;

struct node {
    node *caller = nullptr;
    root *owner = nullptr;
    void *return_address = nullptr;
};

struct root {
    node *top = nullptr;
    void *stop_frame = nullptr;
    root *next = nullptr;
};

struct thread_state {
    long resumptions = 0;
    root *current = nullptr;
};

thread_local thread_state state;

// Frames that wait to run, newest last; the scheduler pops them.
void *ready[16];
int ready_count;

[[gnu::noinline]] void resume_with_root(node &first)
{
    root here{&first, __builtin_frame_address(0), state.current};
    first.owner = state.current = &here;
    while (ready_count > 0) {
        state.resumptions++;
        std::coroutine_handle<>::from_address(ready[--ready_count]).resume(); // @resume
    }
    state.current = here.next;
}

struct task {
    struct promise_type {
        node link;

        task get_return_object()
        {
            return {std::coroutine_handle<promise_type>::from_promise(*this)};
        }
        std::suspend_always initial_suspend() noexcept { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() { link.owner->top = link.caller; }
        void unhandled_exception() { std::terminate(); }
    };

    std::coroutine_handle<promise_type> handle;

    bool await_ready() { return false; }
    // Returns a handle so that the compiler cannot tail-call it, which would lose the return
    // address.
    [[gnu::noinline]] std::coroutine_handle<>
    await_suspend(std::coroutine_handle<promise_type> awaiter)
    {
        node &caller = awaiter.promise().link;
        handle.promise().link = {&caller, caller.owner, __builtin_return_address(0)};
        caller.owner->top = &handle.promise().link;
        ready[ready_count++] = awaiter.address();
        ready[ready_count++] = handle.address();
        return std::noop_coroutine();
    }
    void await_resume() {}
};

} // namespace rt

rt::task inner()
{
    probe(); // @leaf
    co_return;
}

rt::task middle()
{
    co_await inner(); // @middle
}

rt::task outer()
{
    co_await middle(); // @outer
}

int main()
{
    rt::task first = outer();
    rt::ready[rt::ready_count++] = first.handle.address();
    rt::resume_with_root(first.handle.promise().link); // @main
    return rt::state.resumptions == 5 ? 0 : 1;
}
