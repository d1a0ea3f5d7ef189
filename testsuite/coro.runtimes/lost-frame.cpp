// The running coroutine's frame is not known, so only an anchor can lead to its awaiters: through
// the loop's own record of the running task, or from the outermost task down its children.
// expect: leaf middle top loop main
#include <coroutine>
#include <stdlib.h>

extern "C" void probe();

#ifdef INLINED
#define LOOP_ATTRIBUTE [[gnu::always_inline]]
#else
#define LOOP_ATTRIBUTE [[gnu::noinline]]
#endif

struct Loop;

struct Job {
    struct promise_type;
    using Handle = std::coroutine_handle<promise_type>;

    struct promise_type {
        Handle up;
        Handle down;
        Loop *loop = nullptr;

        Job get_return_object() { return {Handle::from_promise(*this)}; }
        std::suspend_always initial_suspend() noexcept { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void();
        void unhandled_exception() { abort(); }
    };

    bool await_ready() { return false; }
    void await_suspend(Handle waiting);
    void await_resume() {}

    Handle handle;
};

struct Loop {
    Job::Handle outermost;
    Job::Handle running;

    LOOP_ATTRIBUTE void run()
    {
        outermost.promise().loop = this;
        for (running = outermost; running;)
            running.resume(); // @loop
    }
};

void Job::promise_type::return_void()
{
    loop->running = up;
    if (up)
        up.promise().down = {};
}

void Job::await_suspend(Handle waiting)
{
    handle.promise().up = waiting;
    handle.promise().loop = waiting.promise().loop;
    handle.promise().loop->running = waiting.promise().down = handle;
}

void *volatile destination;

Job leaf()
{
    // The finisher follows no jump whose target is in a variable.
    asm volatile("lea 1f(%%rip), %%rax; mov %%rax, %0; jmp *%0; 1:" : "=m"(destination)::"rax");
    probe(); // @leaf
    co_return;
}

Job middle()
{
    co_await leaf(); // @middle
}

Job top()
{
    co_await middle(); // @top
}

[[gnu::noinline]] int drive(Loop *loop)
{
    loop->run();
    return loop->running ? 1 : 0;
}

int main()
{
    Loop *loop = new Loop{top().handle, {}};
    int status = drive(loop); // @main

    delete loop;
    return status;
}
