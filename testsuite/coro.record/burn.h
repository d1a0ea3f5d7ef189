/* Work for the profiled programs, measured in CPU time so that load on the machine is no matter. */
#ifndef BURN_H
#define BURN_H

#include <time.h>

static inline double thread_seconds(void)
{
    struct timespec now;

    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

/* Inlined, so that the caller is the function that a sample lands in. */
__attribute__((always_inline)) static inline void burn(double seconds)
{
    double end = thread_seconds() + seconds;

    while (thread_seconds() < end) {
        for (int i = 0; i < 200000; i++)
            __asm__ volatile("");
    }
}

#endif
