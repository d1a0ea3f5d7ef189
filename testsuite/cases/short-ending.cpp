// What comes just before the final suspend must not hide it: a call to a function with many paths,
// or the jump table that dispatches on the suspend index. Without -g, only the code gives the link.
// GCC also keeps the frame in a scratch register across that call.
#include "task.h"

volatile int input;

[[gnu::noinline]] int branchy(int count)
{
    int sum = 0;
    for (int i = 0; i < count; i++) {
        if (input & 1)
            sum += i;
        if (input & 2)
            sum ^= input;
        if (input & 4)
            sum += branchy(input);
    }
    return sum;
}

Task ends_with_call()
{
    co_return branchy(input);
}

Task ends_after_dispatch()
{
    input = 0;
    co_await Pause{};
    branchy(1);
    co_await Pause{};
    branchy(2);
    co_await Pause{};
    co_return 0;
}

int main()
{
    run(ends_with_call(), 0);
    run(ends_after_dispatch(), 0);
    return 0;
}
