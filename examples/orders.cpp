// SPDX-License-Identifier: MIT
// A small program with its own task type and event loop, to try the tools on. It knows nothing of
// sframe-coro. "orders tea" works, "orders coal" throws, and "orders gold" waits for ever.
#include <coroutine>
#include <deque>
#include <exception>
#include <iostream>
#include <stdexcept>
#include <string>
#include <unistd.h>
#include <utility>

std::deque<std::coroutine_handle<>> ready;

struct Task {
    struct promise_type {
        std::coroutine_handle<> awaiter = std::noop_coroutine();
        std::exception_ptr error;
        int value = 0;

        struct WakeAwaiter : std::suspend_always {
            auto await_suspend(std::coroutine_handle<promise_type> self) noexcept
            {
                return self.promise().awaiter;
            }
        };

        Task get_return_object() { return Task{Handle::from_promise(*this)}; }
        std::suspend_always initial_suspend() { return {}; }
        WakeAwaiter final_suspend() noexcept { return {}; }
        void return_value(int result) { value = result; }
        void unhandled_exception() { error = std::current_exception(); }
    };
    using Handle = std::coroutine_handle<promise_type>;

    explicit Task(Handle handle) : handle(handle) {}
    Task(Task &&other) noexcept : handle(std::exchange(other.handle, nullptr)) {}
    ~Task()
    {
        if (handle)
            handle.destroy();
    }

    bool await_ready() { return false; }
    Handle await_suspend(std::coroutine_handle<> awaiter)
    {
        handle.promise().awaiter = awaiter;
        return handle;
    }
    int await_resume()
    {
        if (handle.promise().error)
            std::rethrow_exception(handle.promise().error);
        return handle.promise().value;
    }

    Handle handle;
};

// The supplier answers on the next turn of the loop, unless it is asked for gold.
struct Supplier : std::suspend_always {
    const std::string &item;

    void await_suspend(std::coroutine_handle<> caller)
    {
        if (item != "gold")
            ready.push_back(caller);
    }
};

Supplier ask_supplier(const std::string &item)
{
    return {{}, item};
}

Task find_price(std::string item)
{
    co_await ask_supplier(item);
    if (item != "tea")
        throw std::out_of_range("no such item: " + item);
    co_return 3;
}

Task add_up(std::string item, int count)
{
    int price = co_await find_price(item);
    int total = count * price;
    co_return total;
}

Task take_order(std::string item)
{
    int total = co_await add_up(item, 12);
    std::cout << "That will be " << total << '\n';
    co_return 0;
}

void run_loop(const Task &task)
{
    ready.push_back(task.handle);
    while (!task.handle.done()) {
        while (ready.empty())
            pause();
        std::coroutine_handle<> next = ready.front();
        ready.pop_front();
        next.resume();
    }
}

int main(int argc, char **argv)
{
    Task order = take_order(argc > 1 ? argv[1] : "tea");
    run_loop(order);
    return order.await_resume();
}
