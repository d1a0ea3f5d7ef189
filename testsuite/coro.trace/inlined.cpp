// A coroutine whose code runs outside its body, in its resumer or in its ramp, still shows once.
// expect: leaf middle root resumes
// expect: leaf inner outer nested
// expect: leaf eager starts
// expect: leaf eager host hosted
#include "../coro.crash/crash.h"

struct Eager : Task {
    struct promise_type : Task::promise_type {
        std::suspend_never initial_suspend() noexcept { return {}; }
    };

    Eager(Task task) : Task(std::move(task)) {}
};

[[gnu::noinline]] Fatal leaf()
{
    probe(); // @leaf
    co_return 1;
}

[[gnu::noinline]] Fatal middle()
{
    co_return co_await leaf(); // @middle
}

Fatal root()
{
    co_return co_await middle(); // @root
}

Fatal inner()
{
    co_return co_await leaf(); // @inner
}

Fatal outer()
{
    co_return co_await inner(); // @outer
}

Eager eager()
{
    int value = co_await leaf(); // @eager
    co_return value;
}

Fatal host()
{
    Eager started = eager(); // @host
    co_return started.await_resume();
}

// Where the compiler sees which coroutine is resumed, it can inline that.
[[gnu::noinline]] void resume_root()
{
    Fatal task = root();
    task.handle.resume(); // @resumes
}

[[gnu::noinline]] void resume_outer()
{
    Fatal task = outer();
    task.handle.resume(); // @nested
}

int main()
{
    resume_root();
    resume_outer();
    eager();        // @starts
    run(host(), 1); // @hosted
}
