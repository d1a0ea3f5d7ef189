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

/*
 * Writes a raw trace, which `sframe-coro symbolize` turns into names and lines at any later time.
 * It starts at the ucontext_t that a signal handler on this thread was given, or if that is null,
 * at the caller. Async-signal-safe. Returns 0 or the error of the write, and keeps errno.
 */
SFRAME_CORO_API int sframe_coro_write_trace(int descriptor, const void *ucontext);

/*
 * Writes a trace with names and lines: the caller's if `pcs` is null, and otherwise `count` frames
 * from sframe_coro_collect or the like. `marks` may be null. It runs `sframe-coro symbolize`, and
 * without that writes the raw trace. Not for signal handlers. Returns as the call above does.
 */
SFRAME_CORO_API int sframe_coro_print_trace(int descriptor, const uint64_t *pcs,
                                            const uint8_t *marks, int count);

/*
 * From now on, reports a fatal signal or std::terminate on standard error, as `sframe-coro run`
 * does. A thread that is already running must call it too, for its own stack overflow to be
 * reported. Returns 0 or an error number.
 */
SFRAME_CORO_API int sframe_coro_report_crashes(void);

#ifdef __cplusplus
}
#endif

#endif
