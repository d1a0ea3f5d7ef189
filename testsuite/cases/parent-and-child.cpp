// The promise has two handles, and that to the child comes first. Only the code tells which is up.
// expect: leaf middle top main
// expect: after top main
#include "task.h"

struct TwoWayLink {
    std::coroutine_handle<> down;
    std::coroutine_handle<> up = std::noop_coroutine();

    std::coroutine_handle<> awaiter() const { return up; }
    template <class Awaiter> void attach(Awaiter waiting, std::coroutine_handle<> self)
    {
        up = waiting;
        waiting.promise().down = self;
    }
};

using TwoWayTask = BasicTask<TwoWayLink>;

TwoWayTask leaf()
{
    co_await Pause{};
    probe(); // @leaf
    co_return 1;
}

TwoWayTask middle()
{
    TwoWayTask child = leaf();
    int got = co_await child; // @middle
    probe();                  // @after
    co_return got + 1;
}

TwoWayTask top()
{
    co_return 1 + co_await middle(); // @top
}

int main()
{
    run(top(), 3); // @main
    return 0;
}
