// A helper hands its task's result to a lambda, which has captured the join. The lambda of a race
// keeps the joiner's handle after it has lost, so that chain is cut.
// expect: leaf helper all
// expect: leaf helper
// expect: loser helper
#include <sframe-coro.h>
#include <utility>

#include "model.h"

namespace async_simple::coro::detail
{

struct DetachedCoroutine {
    struct promise_type : Unowned<std::suspend_never> {
        DetachedCoroutine get_return_object() { return {}; }
    };
};

template <class Operand> struct LazyBase {
    template <class Callback> static void start(Operand operand, Callback callback)
    {
        [](Operand lazy, Callback cb) -> DetachedCoroutine {
            cb(co_await lazy); // @helper
        }(std::move(operand), callback);
    }
};

struct CollectAll : std::suspend_always {
    Task (*operand)();
    struct {
        long _count = 1;
        Handle _awaitingCoro;
    } _event;

    void await_suspend(Handle joiner)
    {
        _event._awaitingCoro = joiner;
        LazyBase<Task>::start(operand(), [this, step = _event._count](int) {
            _event._count -= step;
            if (_event._count == 0)
                std::exchange(_event._awaitingCoro, {}).resume();
        });
    }
};

int finished_count;

struct CollectAny : std::suspend_always {
    Task (*first)();
    Task (*second)();

    void await_suspend(Handle joiner)
    {
        auto finish = [c = joiner](int) {
            if (finished_count++ == 0)
                c.resume();
        };

        LazyBase<Task>::start(first(), finish);
        LazyBase<Task>::start(second(), finish);
    }
};

} // namespace async_simple::coro::detail

using namespace async_simple::coro::detail;

bool trace_says_that_it_is_cut()
{
    sframe_coro_cursor cursor;
    uint64_t pcs[64];

    sframe_coro_start(&cursor, nullptr);
    sframe_coro_collect(&cursor, pcs, nullptr, 64);
    return sframe_coro_splice_end(&cursor) == SFRAME_CORO_END_NO_LINK;
}

Task leaf()
{
    co_await Pause();
    probe(); // @leaf
    co_return 1;
}

Task loser()
{
    co_await Park();
    probe(); // @loser
    if (!trace_says_that_it_is_cut())
        abort();
    paused = parked;
    co_return 1;
}

Task top()
{
    co_await CollectAll{{}, leaf, {}}; // @all
    co_await CollectAny{{}, leaf, loser};
    co_await Unpark();
    co_return 1;
}

int main()
{
    run(top(), 1);
}
