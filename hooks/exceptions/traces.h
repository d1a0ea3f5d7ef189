/* SPDX-License-Identifier: MIT */
/* The trace that is kept with each exception object. */
#ifndef HOOKS_EXCEPTIONS_TRACES_H
#define HOOKS_EXCEPTIONS_TRACES_H

#include <sframe-coro.h>

struct throw_trace {
    const uint64_t *pcs;
    const uint8_t *marks;
    int count;
    enum sframe_coro_end trace_end;
    enum sframe_coro_end splice_end;
};

/* Null if the hooks did not see it thrown. Valid while the exception lives. Async-signal-safe. */
const struct throw_trace *sfc_throw_trace(const void *object);

#endif
