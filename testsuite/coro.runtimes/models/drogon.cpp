// A helper has the joiner as a parameter, and resumes it from its own body. The last trace is taken
// under that helper, when the joiner's frame has been freed and is another coroutine's.
// expect: leaf helper joiner top
// expect: later next
#include "model.h"

namespace drogon
{

struct AsyncTask {
    struct promise_type : Unowned<std::suspend_never> {
        AsyncTask get_return_object() { return {}; }
    };
};

namespace internal
{

template <class Operand> struct WhenAllAwaiter : std::suspend_always {
    Operand operand;
    int remaining = 1;

    explicit WhenAllAwaiter(Operand &&given) : operand(static_cast<Operand &&>(given)) {}

    void await_suspend(Handle joiner)
    {
        [](WhenAllAwaiter *self, Handle handle) -> AsyncTask {
            co_await self->operand; // @helper
            if (--self->remaining == 0)
                handle.resume();
        }(this, joiner);
    }
};

} // namespace internal
} // namespace drogon

Task leaf()
{
    co_await Pause();
    probe(); // @leaf
    co_return 1;
}

[[gnu::noinline]] Task join_or_park(bool joins)
{
    if (joins)
        co_await drogon::internal::WhenAllAwaiter<Task>(leaf()); // @joiner
    else
        co_await Park(); // @bystander
    co_return 1;
}

Task later()
{
    Task bystander = join_or_park(false);

    bystander.handle.resume();
    probe(); // @later
    co_return 1;
}

Task top()
{
    Task second = later();

    co_await join_or_park(true); // @top
    co_await second;             // @next
    co_return 1;
}

int main()
{
    run(top(), 1);
}
