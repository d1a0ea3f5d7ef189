// when_all: each child leads through the shared counter to the joining coroutine. The chain mixes
// task types. A child that has not yet suspended has the joining coroutine on the native stack.
// expect: first operand join top main
// expect: first operand join top main
// expect: resumed operand join top main
// expect: resumed operand join top main
// expect: joined top main
#include "../cases/task.h"

struct Counter {
    int remaining = 0;
    std::coroutine_handle<> joiner;
};

struct Operand {
    struct promise_type;
    using Handle = std::coroutine_handle<promise_type>;

    struct Arrive {
        bool await_ready() noexcept { return false; }
        std::coroutine_handle<> await_suspend(Handle done) noexcept
        {
            Counter *counter = done.promise().counter;
            if (--counter->remaining > 0)
                return std::noop_coroutine();
            return counter->joiner;
        }
        void await_resume() noexcept {}
    };

    struct promise_type {
        Counter *counter = nullptr;

        Operand get_return_object() { return {Handle::from_promise(*this)}; }
        std::suspend_always initial_suspend() noexcept { return {}; }
        Arrive final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { abort(); }
    };

    Handle handle;
};

Operand operand(Task task)
{
    co_await task; // @operand
}

class WhenAll
{
public:
    WhenAll(Task left, Task right)
        : operands{operand(static_cast<Task &&>(left)), operand(static_cast<Task &&>(right))}
    {
    }

    bool await_ready() { return false; }
    bool await_suspend(std::coroutine_handle<> waiting)
    {
        counter = {3, waiting};
        for (Operand &each : operands) {
            each.handle.promise().counter = &counter;
            each.handle.resume();
        }
        return --counter.remaining > 0;
    }
    void await_resume()
    {
        for (Operand &each : operands)
            each.handle.destroy();
    }

private:
    Counter counter;
    Operand operands[2];
};

std::coroutine_handle<> parked[2];

struct Park {
    int slot;

    bool await_ready() { return false; }
    void await_suspend(std::coroutine_handle<> waiting) { parked[slot] = waiting; }
    void await_resume() {}
};

Task leaf(int slot)
{
    probe(); // @first
    co_await Park{slot};
    probe(); // @resumed
    co_return 0;
}

Task join()
{
    co_await WhenAll(leaf(0), leaf(1)); // @join
    probe();                            // @joined
    co_return 1;
}

Task top()
{
    co_return co_await join(); // @top
}

int main()
{
    Task task = top();
    std::coroutine_handle<> first = task.handle;
    std::coroutine_handle<> *order[] = {&first, &parked[1], &parked[0]};

    for (std::coroutine_handle<> *next : order)
        run_loop(*next); // @main
    return task.handle.done() ? 0 : 1;
}
