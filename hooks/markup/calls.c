/* SPDX-License-Identifier: MIT */
/* The two public calls that write a trace. */
#include <errno.h>
#include <sframe-coro-hooks.h>

#include "hooks/markup/symbolizer.h"
#include "hooks/markup/trace.h"

enum {
    /* Used for longer only if no memory can be mapped. */
    FIRST_BUFFER_SIZE = 128
};

/* Inlined, since the function that starts a cursor must not return during the walk. */
__attribute__((always_inline)) static inline void start_at_caller(struct sframe_coro_cursor *cursor)
{
    struct sframe_coro_frame own = {.size = sizeof own};

    sframe_coro_start(cursor, NULL);
    sframe_coro_next(cursor, &own);
}

int sframe_coro_write_trace(int descriptor, const void *ucontext)
{
    int saved_errno = errno;
    char bytes[FIRST_BUFFER_SIZE];
    struct buffer buffer = {.descriptor = descriptor, .bytes = bytes, .capacity = sizeof bytes};
    struct sframe_coro_cursor cursor;

    if (ucontext)
        sframe_coro_start_context(&cursor, NULL, ucontext);
    else
        start_at_caller(&cursor);
    sfc_put_walk(&buffer, &cursor, 0, 0);

    int error = sfc_buffer_close(&buffer);

    errno = saved_errno;
    return error;
}

int sframe_coro_print_trace(int descriptor, const uint64_t *pcs, const uint8_t *marks, int count)
{
    int saved_errno = errno;
    char bytes[FIRST_BUFFER_SIZE];
    struct buffer buffer = {.descriptor = descriptor, .bytes = bytes, .capacity = sizeof bytes};
    struct sframe_coro_cursor cursor;

    if (!pcs) {
        start_at_caller(&cursor);
        sfc_put_walk(&buffer, &cursor, 0, 0);
    } else if (count > 0) {
        sfc_put_frames(&buffer, pcs, marks, count);
    } else {
        return 0;
    }
    sfc_note_symbolizer();

    int error = sfc_buffer_close_with_names(&buffer);

    errno = saved_errno;
    return error;
}
