/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Time in nanoseconds. All of it is async-signal-safe. */
#ifndef SUPPORT_CLOCK_H
#define SUPPORT_CLOCK_H

#include <stdint.h>
#include <time.h>

#define NS_PER_US UINT64_C(1000)
#define NS_PER_MS UINT64_C(1000000)
#define NS_PER_SECOND UINT64_C(1000000000)

/* 0 if the clock cannot be read, as that of a process that has gone. */
static inline uint64_t clock_ns(clockid_t clock)
{
    struct timespec now = {0};

    clock_gettime(clock, &now);
    return now.tv_sec * NS_PER_SECOND + now.tv_nsec;
}

static inline struct timespec timespec_from_ns(uint64_t ns)
{
    return (struct timespec){.tv_sec = ns / NS_PER_SECOND, .tv_nsec = ns % NS_PER_SECOND};
}

/* The periods of `used_ns` that are not yet charged, to the nearest, so that jitter drops none. */
static inline uint32_t periods_due(uint64_t charged_ns, uint64_t used_ns, uint64_t period_ns)
{
    uint64_t rounded_ns = used_ns + period_ns / 2;

    return rounded_ns > charged_ns ? (rounded_ns - charged_ns) / period_ns : 0;
}

#endif
