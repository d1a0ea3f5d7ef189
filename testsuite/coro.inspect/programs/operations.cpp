// Each coroutine waits for ever, in another kind of co_await expression.
#include "../../cases/task.h"
#include "hang.h"

#include <utility>
#include <vector>

std::vector<std::coroutine_handle<>> waiters;
int volatile effects;

struct Wait {
    int reason;

    bool await_ready() { return false; }
    void await_suspend(std::coroutine_handle<> waiting)
    {
        effects = reason;
        waiters.push_back(waiting);
    }
    void await_resume() {}
};

struct Lock : Wait {
};

template <class Tag> struct Mutex {
    Lock lock()
    {
        effects = 1;
        return {};
    }
};

struct Event {
    bool await_ready() { return false; }
    void await_suspend(std::coroutine_handle<> waiting) { waiters.push_back(waiting); }
    void await_resume() {}
};

struct Future {
    int id;

    Wait operator co_await()
    {
        effects = id;
        return {id};
    }
};

#define OPERATION(type, name, ...)                                                                 \
    [[gnu::weak]] type name(__VA_ARGS__)                                                           \
    {                                                                                              \
        return {effects};                                                                          \
    }
OPERATION(Wait, receive, int, int)
OPERATION(Wait, transmit)
OPERATION(Future, fetch)

[[gnu::weak]] Wait with_timeout(Wait inner)
{
    return {inner.reason + effects};
}

[[gnu::weak]] int count()
{
    return effects;
}

Mutex<int> mutex;
Event event;

// clang-format off
Task inlined()
{
    co_await mutex.lock();
    co_return count();
}

Task called()
{
    co_await receive(count(), count());
    co_await transmit();
    co_return count();
}

Task converted()
{
    co_await fetch();
    co_return count();
}

Task wrapped()
{
    co_await with_timeout(transmit());
    co_return count();
}

Task object()
{
    co_await event;
    co_return count();
}

Task variable()
{
    Wait first = transmit();
    Wait second = receive(1, 2);
    co_await first;
    Wait third = with_timeout(second);
    co_return third.reason;
}

Task spread()
{
    co_await
        receive(count(),
                count());
    co_await transmit();
    co_return count();
}

Task chosen()
{
    co_await (count() ? transmit() : receive(1, 2));
    co_return count();
}

Task short_one() { co_await transmit(); co_return 0; }

Task unstarted()
{
    co_await transmit();
    co_return count();
}
// clang-format on

int main()
{
    auto *tasks = new std::vector<Task>;

    for (auto make :
         {inlined, called, converted, wrapped, object, variable, spread, chosen, short_one}) {
        tasks->push_back(make());
        tasks->back().handle.resume();
    }
    tasks->push_back(unstarted());
    hang();
}
