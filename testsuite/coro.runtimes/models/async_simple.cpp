// A helper hands its task's result to a lambda, which has captured the join. The lambda of a race
// keeps the joiner's handle after it has lost, even when the joiner has gone on to another race.
// expect: leaf helper all
// expect: leaf helper vector
// expect: loser helper
// expect: leaf late helper vector
// expect: leaf helper arguments
// expect: loser helper
// expect: leaf late helper arguments
// expect: cut helper
#include <memory>
#include <sframe-coro.h>
#include <utility>
#include <vector>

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

using MakeTask = Task (*)();

struct CountEvent {
    size_t _count;
    Handle _awaitingCoro;
};

struct CollectAll : std::suspend_always {
    MakeTask operand;
    CountEvent _event{1, {}};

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

struct CollectAnyOfVector : std::suspend_always {
    const std::vector<MakeTask> &operands;

    void await_suspend(Handle joiner)
    {
        auto event = std::make_shared<CountEvent>(CountEvent{operands.size() + 1, {}});

        for (MakeTask operand : operands) {
            LazyBase<Task>::start(operand(), [size = operands.size(), c = joiner, e = event](int) {
                if (e->_count-- == size + 1)
                    c.resume();
            });
        }
    }
};

template <class... Results> struct CollectAnyOfArguments : std::suspend_always {
    MakeTask *operands;
    int result = 0;

    void await_suspend(Handle joiner)
    {
        auto event = std::make_shared<CountEvent>(CountEvent{sizeof...(Results) + 1, {}});

        for (size_t i = 0; i < sizeof...(Results); i++) {
            LazyBase<Task>::start(operands[i](), [this, c = joiner, e = event](int value) {
                if (e->_count-- == sizeof...(Results) + 1) {
                    result = value;
                    c.resume();
                }
            });
        }
    }
};

// No form of the description fits this one.
struct CollectAnyOfAnotherVersion : std::suspend_always {
    MakeTask operand;

    void await_suspend(Handle joiner)
    {
        LazyBase<Task>::start(operand(), [c = joiner](int) { c.resume(); });
    }
};

} // namespace async_simple::coro::detail

using namespace async_simple::coro::detail;

void check_end(sframe_coro_end expected)
{
    sframe_coro_cursor cursor;
    uint64_t pcs[64];

    sframe_coro_start(&cursor, nullptr);
    sframe_coro_collect(&cursor, pcs, nullptr, 64);
    if (sframe_coro_splice_end(&cursor) != expected)
        abort();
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
    check_end(SFRAME_CORO_END_COMPLETE);
    paused = parked;
    co_return 1;
}

// Wins its race, but first lets the loser of the one before run.
Task late_winner()
{
    co_await Unpark();
    co_return co_await leaf(); // @late
}

Task idler()
{
    co_await std::suspend_always();
    co_return 1;
}

Task cut()
{
    co_await Pause();
    probe(); // @cut
    check_end(SFRAME_CORO_END_NO_LINK);
    co_return 1;
}

Task top()
{
    std::vector<MakeTask> races[2];

    races[0] = {leaf, loser};
    races[1] = {late_winner, idler};
    co_await CollectAll{{}, leaf}; // @all
    for (auto &operands : races)
        co_await CollectAnyOfVector{{}, operands}; // @vector
    for (auto &operands : races)
        co_await CollectAnyOfArguments<int, int>{{}, operands.data()}; // @arguments
    co_await CollectAnyOfAnotherVersion{{}, cut};
    co_return 1;
}

int main()
{
    run(top(), 1);
}
