/* ucontext fibers on stacks in main's frame: parked, finished, not yet started, and running. */
#include <ucontext.h>

#include "hang.h"

enum {
    FIBER_COUNT = 4,
    STACK_SIZE = 64 * 1024
};

ucontext_t scheduler;
ucontext_t fibers[FIBER_COUNT];
int current;
volatile int progress;

__attribute__((noinline)) void yield(void)
{
    swapcontext(&fibers[current], &scheduler); // @yield
    progress++;
}

__attribute__((noinline)) void work(void)
{
    char text[256] = {0};

    progress += snprintf(text, sizeof text, "%d", current);
}

void parked(void)
{
    yield(); // @parked
    progress++;
}

void finished(void)
{
    yield(); // @finished
#ifdef __aarch64__
    /* Returning writes nothing to the stack here, so only a call shows that it has gone on. */
    work();
#endif
    progress++;
}

// clang-format off
void unstarted(void) { progress++; } // @unstarted
// clang-format on

void running(void)
{
    yield();
    hang(); // @running
    progress++;
}

__attribute__((noinline)) void resume(int fiber)
{
    current = fiber;
    swapcontext(&scheduler, &fibers[fiber]); // @resume
    progress++;
}

int main(void)
{
    void (*const bodies[FIBER_COUNT])(void) = {parked, finished, unstarted, running};
    char stacks[FIBER_COUNT][STACK_SIZE];

    for (int i = 0; i < FIBER_COUNT; i++) {
        getcontext(&fibers[i]);
        fibers[i].uc_stack = (stack_t){.ss_sp = stacks[i], .ss_size = STACK_SIZE};
        fibers[i].uc_link = &scheduler;
        makecontext(&fibers[i], bodies[i], 0);
    }
    resume(0);
    resume(1);
    resume(1);
    resume(3);
    resume(3); // @main
    return progress;
}
