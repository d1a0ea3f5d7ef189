/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Turns a walk into frames that still mean something when the process has gone. */
#include "profile/sample.h"

#include <sys/param.h>

/* Few enough for a small signal stack. */
enum {
    FRAMES_AT_ONCE = 64
};

void sample_walk(struct sample *sample, struct sframe_coro_cursor *cursor, frame_locator *locate,
                 void *data)
{
    int depth = 0;

    do {
        uint64_t pcs[FRAMES_AT_ONCE];
        uint8_t marks[FRAMES_AT_ONCE];
        int room = MIN(FRAMES_AT_ONCE, SAMPLE_DEPTH_MAX - depth);
        int count = sframe_coro_collect(cursor, pcs, marks, room);

        for (int i = 0; i < count; i++) {
            bool is_exact = marks[i] & SFRAME_CORO_MARK_EXACT_PC;
            struct sample_frame frame = locate(data, is_exact ? pcs[i] : pcs[i] - 1);

            frame.is_awaiter = (marks[i] & SFRAME_CORO_MARK_AWAITER) != 0;
            frame.has_no_line = (marks[i] & SFRAME_CORO_MARK_NO_LINE) != 0;
            sample->frames[depth++] = frame;
        }
    } while (sframe_coro_trace_end(cursor) == SFRAME_CORO_END_LIMIT && depth < SAMPLE_DEPTH_MAX);

    sample->depth = depth;
    sample->trace_end = sframe_coro_trace_end(cursor);
    sample->splice_end = sframe_coro_splice_end(cursor);
}
