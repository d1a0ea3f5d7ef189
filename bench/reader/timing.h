/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The clock and the report lines that the reader's benchmarks share. */
#ifndef BENCH_TIMING_H
#define BENCH_TIMING_H

#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Each figure is the best of this many short rounds, which other work is least likely to spoil. */
enum {
    ROUNDS = 25
};

static inline double now_ns(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec * 1e9 + (double)now.tv_nsec;
}

static inline double least(double left, double right)
{
    return left < right ? left : right;
}

static inline void report(const char *work, const char *method, double ns)
{
    printf("%-28s %-22s %8.1f ns\n", work, method, ns);
}

static inline void require(int condition, const char *claim)
{
    if (!condition) {
        fprintf(stderr, "not true: %s\n", claim);
        exit(1);
    }
}

#endif
