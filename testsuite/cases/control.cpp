// Awaits in loops, in a switch and in a row. The leaves come and go at one address.
// expect: leaf zero loop main
// expect: leaf one loop main
// expect: leaf two loop main
// expect: leaf three loop main
// expect: leaf four loop main
// expect: leaf other loop main
// expect: leaf first row main
// expect: leaf second row main
// expect: between row main
// expect: leaf third row main
// expect: leaf condition main
// expect: leaf body main
// expect: leaf condition main
#include "task.h"

Task leaf(int value)
{
    if (value % 2 != 0)
        co_await Pause{};
    probe(); // @leaf
    co_return value;
}

Task choose(int which)
{
    int total = 0;
    switch (which) {
    case 0:
        total = 3 + co_await leaf(0); // @zero
        break;
    case 1:
        total = 5 * co_await leaf(1); // @one
        break;
    case 2:
        total = 9 - co_await leaf(2); // @two
        break;
    case 3:
        total = 8 ^ co_await leaf(3); // @three
        break;
    case 4:
        total = 1 << co_await leaf(4); // @four
        break;
    default:
        total = co_await leaf(which); // @other
    }
    co_return total;
}

Task in_a_row()
{
    co_await leaf(0); // @first
    co_await leaf(0); // @second
    probe();          // @between
    co_await leaf(1); // @third
    co_return 0;
}

Task top(int rounds)
{
    int total = 0;
    for (int i = 0; i < rounds; i++)
        total += co_await choose(i); // @loop
    total += co_await in_a_row();    // @row
    for (int left = 1;; left--) {
        int more = co_await leaf(left); // @condition
        if (more == 0)
            break;
        total += co_await leaf(2); // @body
    }
    co_return total;
}

int main(int argc, char **)
{
    run(top(argc + 5), 49); // @main
    return 0;
}
