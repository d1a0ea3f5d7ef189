/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Turns a walk into frames that still mean something when the process has gone. */
#include "profile/sample.h"

void sample_walk(struct sample *sample, struct sframe_coro_cursor *cursor, frame_locator *locate,
                 void *data)
{
    struct sframe_coro_frame next = {.size = sizeof next};
    bool has_more;

    sample->depth = 0;
    sample->task_depth = 0;
    while ((has_more = sframe_coro_next(cursor, &next)) && sample->depth < SAMPLE_DEPTH_MAX) {
        bool is_exact = next.marks & SFRAME_CORO_MARK_EXACT_PC;
        struct sample_frame frame = locate(data, is_exact ? next.pc : next.pc - 1);

        frame.is_awaiter = next.kind == SFRAME_CORO_KIND_AWAITER;
        frame.is_suspended = frame.is_awaiter && next.coroutine;
        frame.has_no_line = (next.marks & SFRAME_CORO_MARK_NO_LINE) != 0;
        sample->frames[sample->depth++] = frame;
        if (next.kind != SFRAME_CORO_KIND_NATIVE)
            sample->task_depth = sample->depth;
    }
    sample->trace_end = has_more ? SFRAME_CORO_END_LIMIT : sframe_coro_trace_end(cursor);
    sample->splice_end = sframe_coro_splice_end(cursor);
    if (has_more && next.kind == SFRAME_CORO_KIND_AWAITER &&
        !sframe_coro_end_is_loss(sample->splice_end))
        sample->splice_end = SFRAME_CORO_END_LIMIT;
}
