/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A profile's stacks merged by function name, from the outermost inward. */
#ifndef PROFILE_WRITERS_CALL_TREE_H
#define PROFILE_WRITERS_CALL_TREE_H

#include "profile/profile.h"

struct call_node {
    const char *name;
    bool is_awaiter;
    unsigned depth; /* the root, "all", has 0 and the programs 1 */
    uint64_t self;  /* in periods */
    uint64_t total;
    uint64_t start; /* the periods of all the stacks that sort before this node's */
};

/* Each node is followed by its descendants, and siblings are sorted by name. */
typedef VECTOR(struct call_node) call_tree;

enum awaiter_treatment {
    AWAITERS_MERGED, /* with the same function where it is running */
    AWAITERS_APART,
};

call_tree call_tree_new(const struct profile *profile, enum awaiter_treatment treatment);

#endif
