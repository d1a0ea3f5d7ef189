// A generator has no awaiter: its consumer is its native caller, whose own awaiters follow.
// expect: produce filter consume top main
// expect: produce filter consume top main
// expect: produce filter consume top main
#include "task.h"

class Generator
{
public:
    struct promise_type;
    using Handle = std::coroutine_handle<promise_type>;

    struct promise_type {
        int current = 0;

        Generator get_return_object() { return Generator(Handle::from_promise(*this)); }
        std::suspend_always initial_suspend() noexcept { return {}; }
        std::suspend_always final_suspend() noexcept { return {}; }
        std::suspend_always yield_value(int value)
        {
            current = value;
            return {};
        }
        void return_void() {}
        void unhandled_exception() { abort(); }
    };

    Generator(const Generator &) = delete;
    ~Generator() { handle.destroy(); }

    bool advance()
    {
        handle.resume();
        return !handle.done();
    }
    int value() const { return handle.promise().current; }

private:
    explicit Generator(Handle own) : handle(own) {}
    Handle handle;
};

Generator numbers(int count)
{
    for (int i = 1; i <= count; i++) {
        probe(); // @produce
        co_yield i;
    }
}

Generator odd_numbers(int count)
{
    Generator source = numbers(count);
    while (source.advance()) { // @filter
        if (source.value() % 2 != 0)
            co_yield source.value();
    }
}

Task sum(int count)
{
    int total = 0;
    Generator source = odd_numbers(count);
    while (source.advance()) { // @consume
        total += source.value();
        co_await Pause{};
    }
    co_return total;
}

Task top(int count)
{
    co_return co_await sum(count); // @top
}

int main(int argc, char **)
{
    run(top(argc + 2), 4); // @main
    return 0;
}
