// A leaf that the loop resumes, so that no awaiter is on the native stack.
// expect: leaf inner recurse recurse top main
#include "../../cases/task.h"

Task leaf()
{
    co_await Pause{};
    probe(); // @leaf
    co_return 1;
}

Task descend(int depth)
{
    int below = 0;

    if (depth == 0)
        below = co_await leaf(); // @inner
    else
        below = co_await descend(depth - 1); // @recurse
    co_return below + 1;
}

Task top()
{
    int total = co_await descend(2); // @top
    co_return total;
}

int main()
{
    run(top(), 4); // @main
    return 0;
}
