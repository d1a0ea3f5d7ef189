// A coroutine runs where no table knows its frame, which still has the index of its last co_await.
#include "../../cases/task.h"
#include "hang.h"

void *volatile destination;

Task untraceable()
{
    co_await Pause{};
    // The finisher follows no jump whose target is in a variable.
    asm volatile("lea 1f(%%rip), %%rax; mov %%rax, %0; jmp *%0; 1:" : "=m"(destination)::"rax");
    hang();
    co_return 0;
}

int main()
{
    run(untraceable(), 0);
}
