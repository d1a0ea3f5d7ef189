/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What DWARF says of a coroutine's frame: its promise, and where its variables lie. */
#ifndef FINISH_IMAGE_FRAME_LAYOUT_H
#define FINISH_IMAGE_FRAME_LAYOUT_H

#include "finish/image/image.h"
#include "finish/image/types.h"
#include "finish/model.h"

struct frame_layout {
    const struct coroutine *coroutine;
    Dwarf_Die function;
    struct type promise;
    uint64_t promise_offset;
};

/* `size` bytes of a variable, from `start` on, are at `frame_offset`. */
struct frame_slot {
    uint64_t start;
    uint64_t size;
    int64_t frame_offset;
};

/* An optimiser may split a variable into several slots, and need not say where they all are. */
struct frame_variable {
    struct type type;
    VECTOR(struct frame_slot) slots;
};

/* False if the coroutine was not built with -g. */
bool frame_layout_find(const struct image *image, struct types *types,
                       const struct coroutine *coroutine, struct frame_layout *frame);

/* Finds a parameter or a local by its name. The caller frees the slots. */
bool frame_layout_variable(struct types *types, const struct frame_layout *frame, const char *name,
                           struct frame_variable *variable);

#endif
