// Parks one coroutine of each kind that compilers name differently, and hangs under an anchor.
#include "../../cases/task.h"
#include "hang.h"

namespace shop
{
template <class T> struct Shelf {
    Task restock() const { co_return co_await Pause{}, 0; }
    Task operator<<(T) { co_return co_await Pause{}, 0; }
};

template <class T> Task weigh(T)
{
    co_return co_await Pause{}, 0;
}

namespace
{
[[gnu::abi_tag("v2")]] Task hidden()
{
    co_return co_await Pause{}, 0;
}
} // namespace
} // namespace shop

template <class T> struct Loop {
    [[gnu::noinline]] static void Resume(Task task)
    {
        task.handle.resume();
        abort();
    }
};

Task last()
{
    hang();
    co_return 0;
}

int main()
{
    shop::Shelf<long> shelf;
    auto lambda = []() -> Task { co_return co_await Pause{}, 0; };
    Task tasks[] = {shelf.restock(), shelf << 1, shop::weigh('c'), shop::hidden(), lambda()};

    for (Task &task : tasks)
        task.handle.resume();
    Loop<int>::Resume(last());
}
