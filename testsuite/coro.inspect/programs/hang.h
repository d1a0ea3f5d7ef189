// How a program tells a test that it can be looked at.
#ifndef PROGRAMS_HANG_H
#define PROGRAMS_HANG_H

#include <stdio.h>
#include <sys/prctl.h>
#include <unistd.h>

// The alarm ends a program that its test has lost.
static inline void announce(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    alarm(600);
    puts("ready");
    fflush(stdout);
}

__attribute__((noinline, unused)) static void hang(void)
{
    announce();
    while (pause() != 0) {
    }
}

#endif
