/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What debug information adds to the code: where the promise is, and which members are handles. */
#ifndef FINISH_INFER_LINK_PROMISE_H
#define FINISH_INFER_LINK_PROMISE_H

#include "finish/coroutine-frame.h"

/* A member that is a handle, or points to a promise. */
struct handle_member {
    int32_t offset;   /* in the frame */
    const char *name; /* for messages only */
};

struct promise {
    Dwarf_Die die; /* the key of its record */
    const char *name;
    struct extent extent; /* in the frame */
    VECTOR(struct handle_member) handles;
    const struct coroutine *example;     /* one whose code gave a link from the promise, or NULL */
    const struct coroutine *unconfirmed; /* one whose link has only an end in sight, or NULL */
};

struct promises {
    const struct image *image;
    struct types *types;
    htab_t records;
};

struct promises promises_new(const struct image *image, struct types *types);
void promises_free(struct promises *promises);

/* One record for each promise type of each unit. NULL if the coroutine was built without -g. */
struct promise *promise_of(struct promises *promises, const struct coroutine *coroutine);

#endif
