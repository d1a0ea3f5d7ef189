// Takes a trace of itself, for which the reader copies its frames. That chain then ends, and
// another is parked: the copies must not pass for tasks.
#include <sframe-coro.h>

#include "../../cases/task.h"
#include "hang.h"

Task traced()
{
    void *pcs[16];

    co_await Pause{};
    co_return sframe_coro_backtrace(pcs, 16);
}

Task middle()
{
    co_return co_await traced();
}

Task outer()
{
    co_return co_await middle();
}

Task parked()
{
    co_await Pause{}; // @parked
    co_return 0;
}

int main()
{
    Task finished = outer();
    Task waiting = parked();

    finished.handle.resume();
    paused.resume();
    waiting.handle.resume();
    hang(); // @main
}
