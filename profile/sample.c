/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Turns a walk into frames that still mean something when the process has gone. */
#include "profile/sample.h"

struct sample_frame sample_frame_of(const struct sframe_coro_frame *walked, frame_locator *locate,
                                    void *data)
{
    bool is_exact = walked->marks & SFRAME_CORO_MARK_EXACT_PC;
    struct sample_frame frame = locate(data, is_exact ? walked->pc : walked->pc - 1);

    frame.is_awaiter = walked->kind == SFRAME_CORO_KIND_AWAITER;
    frame.is_suspended = frame.is_awaiter && walked->coroutine;
    frame.has_no_line = (walked->marks & SFRAME_CORO_MARK_NO_LINE) != 0;
    return frame;
}

void sample_walk(struct sample *sample, struct sframe_coro_cursor *cursor, frame_locator *locate,
                 void *data)
{
    struct sframe_coro_frame next = {.size = sizeof next};
    bool has_more;

    sample->depth = 0;
    sample->task_depth = 0;
    while ((has_more = sframe_coro_next(cursor, &next)) && sample->depth < SAMPLE_DEPTH_MAX) {
        sample->frames[sample->depth++] = sample_frame_of(&next, locate, data);
        if (next.kind != SFRAME_CORO_KIND_NATIVE)
            sample->task_depth = sample->depth;
    }
    sample->trace_end = has_more ? SFRAME_CORO_END_LIMIT : sframe_coro_trace_end(cursor);
    sample->splice_end = sframe_coro_splice_end(cursor);
    if (has_more && next.kind == SFRAME_CORO_KIND_AWAITER &&
        !sframe_coro_end_is_loss(sample->splice_end))
        sample->splice_end = SFRAME_CORO_END_LIMIT;
}
