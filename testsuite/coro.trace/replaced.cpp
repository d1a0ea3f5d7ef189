// While an await_suspend runs, its coroutine finishes and another gets the frame's address. The new
// one's awaiters are not those of the call on the stack. Until then, the call has its awaiters.
// expect: before first parent main
// expect: after first main
// expect: before first parent main
// expect: after first main
// expect: submitted early parent main
// expect: submitted early main
// expect: ended main
#include "../cases/task.h"

using Handle = std::coroutine_handle<>;

// Every frame has the same address.
struct SameFrame : PlainLink {
    static inline void *volatile frame = malloc(1024);

    static void *operator new(size_t) { return frame; }
    static void operator delete(void *) {}
};

using Child = BasicTask<SameFrame>;

// The code does not show what this does, just as if another thread did it.
void (*volatile submit)(int, Handle);

// Whether the next await_suspend lets its coroutine go on at once.
volatile int hurries;

struct Inlined : std::suspend_always {
    void await_suspend(Handle self)
    {
        if (hurries == 0)
            return Pause{}.await_suspend(self);
        hurries = 0;
        probe(); // @before
        self.resume();
        probe(); // @after
        hurries = 0;
    }
};

struct Outlined : Inlined {
    [[gnu::noinline]] void await_suspend(Handle self) { Inlined::await_suspend(self); }
};

// The new coroutine waits at the very same co_await.
template <class Awaiter> Child hurried(bool)
{
    co_await Awaiter{}; // @first
    co_return 0;
}

struct Submit : std::suspend_always {
    void await_suspend(Handle self)
    {
        submit(0, self);
        probe(); // @submitted
        hurries = 0;
    }
};

// It waits at another.
Child submitting(bool is_first)
{
    if (is_first)
        co_await Submit{}; // @early
    else
        co_await Pause{};
    co_return 0;
}

// It waits anywhere, while the old one is in its final suspend.
struct Submitted {
    struct Finish : std::suspend_always {
        template <class Promise> void await_suspend(std::coroutine_handle<Promise> done) noexcept
        {
            submit(0, done.promise().continuation);
            if (hurries != 0)
                probe(); // @ended
            hurries = 0;
        }
    };

    struct promise_type : SameFrame {
        Submitted get_return_object() { return {Own::from_promise(*this)}; }
        std::suspend_always initial_suspend() noexcept { return {}; }
        Finish final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { abort(); }
    };

    using Own = std::coroutine_handle<promise_type>;

    Own handle;

    bool await_ready() { return false; }
    Handle await_suspend(Handle waiting)
    {
        handle.promise().continuation = waiting;
        return handle;
    }
    void await_resume() { handle.destroy(); }
};

Submitted ending(bool is_first)
{
    if (!is_first)
        co_await Pause{};
}

template <auto child> Task parent()
{
    volatile auto make = child; // or clang would inline it

    co_await make(true);  // @parent
    co_await make(false); // @again
    co_return 0;
}

template <auto child> void run_twice()
{
    hurries = 1;
    run(parent<child>(), 0);
}

int main()
{
    run_twice<hurried<Inlined>>();  // @main
    run_twice<hurried<Outlined>>(); // @main
    submit = [](int, Handle ready) { paused = ready; };
    run_twice<submitting>(); // @main
    submit = [](int, Handle ready) { ready.resume(); };
    run_twice<submitting>(); // @main
    run_twice<ending>();     // @main
    return 0;
}
