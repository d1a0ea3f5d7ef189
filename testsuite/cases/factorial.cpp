// expect: leaf recurse recurse resume main
#include <coroutine>
#include <exception>
#include <utility>

extern "C" void probe();

template <class T = long> class Task
{
public:
    struct promise_type;
    using Handle = std::coroutine_handle<promise_type>;

    struct HandBack {
        bool await_ready() noexcept { return false; }
        std::coroutine_handle<> await_suspend(Handle done) noexcept
        {
            return done.promise().awaiter;
        }
        void await_resume() noexcept {}
    };

    struct promise_type {
        T value{};
        std::coroutine_handle<> awaiter = std::noop_coroutine();

        Task get_return_object() { return Task(Handle::from_promise(*this)); }
        std::suspend_always initial_suspend() noexcept { return {}; }
        HandBack final_suspend() noexcept { return {}; }
        void return_value(T result) { value = result; }
        void unhandled_exception() { std::terminate(); }
    };

    Task(Task &&other) noexcept : handle(std::exchange(other.handle, {})) {}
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
    T await_resume() { return handle.promise().value; }

    [[gnu::noinline]] T Resume()
    {
        handle.resume(); // @resume
        return handle.promise().value;
    }

private:
    explicit Task(Handle own) : handle(own) {}
    Handle handle;
};

Task<> factorial(int n, int last)
{
    if (n == last) {
        probe(); // @leaf
        co_return n;
    }
    long rest = co_await factorial(n + 1, last); // @recurse
    co_return n *rest;
}

int main()
{
    long product = factorial(1, 3).Resume(); // @main
    return product == 6 ? 0 : 1;
}
