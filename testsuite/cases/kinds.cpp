// Member, virtual, template, lambda and file-local coroutines in one chain.
// expect: leaf local member virtual template template lambda generic main
// expect: again template template lambda generic main
#include "task.h"

namespace
{

Task leaf(int value)
{
    co_await Pause{};
    probe(); // @leaf
    co_return value;
}

} // namespace

static Task local(int value)
{
    co_return 1 + co_await leaf(value); // @local
}

struct Service {
    virtual ~Service() = default;
    virtual Task serve() = 0;
};

class Counter : public Service
{
public:
    Task serve() override
    {
        int counted = co_await count(); // @virtual
        probe();                        // @again
        co_return counted;
    }

private:
    Task count() const
    {
        int got = co_await local(start); // @member
        co_return got + start;
    }

    int start = 10;
};

template <int Depth> Task descend(Service &service)
{
    Task next = [&] {
        if constexpr (Depth > 1)
            return descend<Depth - 1>(service);
        else
            return service.serve();
    }();
    co_return Depth + co_await next; // @template
}

int main()
{
    Counter counter;
    auto lambda = [&]() -> Task {
        co_return co_await descend<2>(counter); // @lambda
    };
    auto generic = [](auto &callee) -> Task {
        int got = co_await callee(); // @generic
        co_return got * 2;
    };
    run(generic(lambda), 48); // @main
    return 0;
}
