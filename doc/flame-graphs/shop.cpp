// SPDX-License-Identifier: MIT
// The program in the two flame graphs: three kinds of request that share the same busy coroutines.
#include "testsuite/coro.record/task.hpp"

// A macro, so that the time shows as the coroutine's own.
#define COMPUTE(amount)                                                                            \
    for (unsigned long step = 0, value = 1; step < (amount) * 400'000UL;                           \
         step++, value *= value + step)                                                            \
    asm volatile("" : "+r"(value))

Task<> parse_rows()
{
    COMPUTE(2);
    co_return;
}

Task<> query()
{
    COMPUTE(1);
    co_await parse_rows();
}

Task<> render()
{
    COMPUTE(3);
    co_return;
}

Task<> recommend()
{
    for (int product = 0; product < 4; product++)
        co_await query();
}

Task<> home_page()
{
    co_await recommend();
    co_await render();
}

Task<> search()
{
    co_await query();
    co_await render();
}

Task<> checkout()
{
    co_await query();
}

Task<> serve()
{
    for (int visit = 0; visit < 100; visit++) {
        co_await home_page();
        co_await search();
        co_await checkout();
    }
}

int main()
{
    serve().run();
}
