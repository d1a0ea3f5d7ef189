// A runtime with an async stack whose roots nest. Its loop is in roots-loop.cpp, so that it can be
// in another module than the coroutines.
#ifndef RUNTIMES_ROOTS_H
#define RUNTIMES_ROOTS_H

#include <coroutine>
#include <stdlib.h>

namespace rt
{

struct root;

struct node {
    node *caller = nullptr;
    root *owner = nullptr;
    void *return_address = nullptr;
    void *frame = nullptr;
};

struct root {
    node *top = nullptr;
    void *stop_frame = nullptr;
    root *next = nullptr;
};

void resume_with_root(node &first);

struct task {
    struct promise_type {
        node link;

        task get_return_object()
        {
            link.frame = std::coroutine_handle<promise_type>::from_promise(*this).address();
            return {&link};
        }
        std::suspend_always initial_suspend() noexcept { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() { link.owner->top = link.caller; }
        void unhandled_exception() { abort(); }
    };

    node *link;

    bool await_ready() { return false; }
    [[gnu::noinline]] std::coroutine_handle<>
    await_suspend(std::coroutine_handle<promise_type> awaiter)
    {
        link->caller = &awaiter.promise().link;
        link->owner = link->caller->owner;
        link->return_address = __builtin_return_address(0);
        link->owner->top = link;
        return std::noop_coroutine();
    }
    void await_resume() {}
};

} // namespace rt

#endif
