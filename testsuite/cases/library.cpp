// The part of the chain in across.cpp that lives in a shared library.
#include "task.h"

static Task inner(Task (*callback)())
{
    co_return 1 + co_await callback();
}

static Task outer(Task (*callback)())
{
    co_return 1 + co_await inner(callback);
}

extern "C" void library_task(Task (**relay)(Task (*)()))
{
    *relay = outer;
}
