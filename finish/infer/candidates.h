/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The members of a promise that might lead to its awaiter: handles, and pointers to promises. */
#ifndef FINISH_INFER_CANDIDATES_H
#define FINISH_INFER_CANDIDATES_H

#include "finish/coroutine-frame.h"

struct candidate {
    char *path;     /* from the promise, as a description would write it */
    int32_t offset; /* in the frame */
    struct link link;
    /* Why it cannot be taken for the awaiter without the code's word, or NULL. */
    const char *doubt;
    bool points_to_promise;
};

struct candidates {
    VECTOR(struct candidate) all;
    bool may_be_more; /* some of the promise is only declared, or too large to search */
};

struct candidates candidates_find(struct types *types, const struct frame_layout *frame);
void candidates_free(struct candidates *candidates);

#endif
