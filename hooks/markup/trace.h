/* SPDX-License-Identifier: MIT */
/*
 * Writes a trace in LLVM's symbolizer markup, with all that is needed to name its frames once the
 * process has gone. Async-signal-safe.
 */
#ifndef HOOKS_MARKUP_TRACE_H
#define HOOKS_MARKUP_TRACE_H

#include <sframe-coro.h>

#include "hooks/markup/buffer.h"

/* Takes the cursor's frames, but for `omitted` of them that follow the first `head`. */
void sfc_put_walk(struct buffer *buffer, struct sframe_coro_cursor *cursor, size_t head,
                  size_t omitted);

/* Frames as sframe_coro_collect gives them. `marks` may be null. */
void sfc_put_frames(struct buffer *buffer, const uint64_t *pcs, const uint8_t *marks, int count);

/* A line that tells why frames are missing, if they are. `what` is from wording.h. */
void sfc_put_loss(struct buffer *buffer, const char *what, uint32_t end);

#endif
