/* SPDX-License-Identifier: MIT */
/*
 * The calls of libsframe-coro-hooks. Most of the library needs none: linked or preloaded, it makes
 * other tracers show awaiters, and keeps a trace with each C++ exception.
 */
#ifndef SFRAME_CORO_HOOKS_H
#define SFRAME_CORO_HOOKS_H

#include <sframe-coro.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The trace of a throw keeps at most this many frames, the innermost. */
#define SFRAME_CORO_EXCEPTION_FRAMES 1024

/*
 * The trace of the first throw of the exception that this thread is handling, as
 * sframe_coro_backtrace would have given it there. Stores at most `max` entries and returns how
 * many: 0 if no exception is being handled, or if the hooks did not see it thrown.
 */
SFRAME_CORO_API int sframe_coro_exception_trace(void **pcs, int max);

/* The same, as sframe_coro_collect gives it. `marks` may be null. */
SFRAME_CORO_API int sframe_coro_exception_collect(uint64_t *pcs, uint8_t *marks, int max);

#ifdef __cplusplus
}
#endif

#endif
