// Parameters that are not passed as a plain word. Compile it with FILE_NUMBER as 1 and as 2: each
// file then has a static coroutine of the same name.
#include "../../cases/task.h"
#include "hang.h"

#include <utility>

#ifndef FILE_NUMBER
#define FILE_NUMBER 1
#endif

struct Range {
    int from;
    int to;
};

template <class... Values> [[gnu::weak]] int use(Values...)
{
    return 0;
}

// Its start is inlined in the loop below, after the code that destroys it.
static Task read_row(int row)
{
    co_await std::suspend_always{};
    co_return use(row);
}

[[gnu::noinline]] static Task scan(bool runs, double ratio, float weight, Range range,
                                   std::pair<int, long> trace)
{
    for (int row = range.from * 10; row < range.to * 10; row++)
        co_await read_row(row);
    co_return use(runs, ratio, weight, range, trace);
}

static void start()
{
    static int volatile number = FILE_NUMBER;

    (new Task(scan(number == 1, number / 2.0, number * 1.25F, {number, 7}, {number, 99})))
        ->handle.resume();
}

[[gnu::used]] static int started = (start(), 0);

#if FILE_NUMBER == 1
int main()
{
    hang();
}
#endif
