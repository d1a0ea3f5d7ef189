/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What DWARF says of a coroutine's frame: its promise, and where its variables lie. */
#ifndef BINARY_FRAME_LAYOUT_H
#define BINARY_FRAME_LAYOUT_H

#include "binary/types.h"
#include "binary/variables.h"

struct frame_layout {
    Dwarf_Die function;
    /* DWARF goes by registers. This says whether a piece is in the frame, and at what offset. */
    bool (*is_in_frame)(const void *context, const struct variable_piece *piece, int64_t *offset);
    const void *context;

    /* From frame_layout_read. */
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

struct frame_local {
    const char *name;
    int line; /* of its declaration, which tells it from others of that name */
    int64_t offset;
};

typedef VECTOR(struct frame_local) frame_local_list;

/* Finds the promise. False if the function has none. */
bool frame_layout_read(struct types *types, enum compiler compiler, struct frame_layout *frame);

/* The parameters and locals, of every scope, whose locations agree on one place in the frame. */
frame_local_list frame_layout_locals(const struct frame_layout *frame);

/* Finds a parameter or a local by its name. The caller frees the slots. */
bool frame_layout_variable(const struct frame_layout *frame, const char *name,
                           struct frame_variable *variable);

/*
 * Gives an object that has no slot the place of the only one of its class that the coroutine is
 * seen to destroy. That may be another object, so what is read there has to be checked.
 */
void frame_layout_guess_slot(struct types *types, const struct frame_layout *frame,
                             struct frame_variable *variable);

#endif
