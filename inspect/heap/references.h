/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds the words that point at something, as a conservative garbage collector does. */
#ifndef INSPECT_HEAP_REFERENCES_H
#define INSPECT_HEAP_REFERENCES_H

#include "inspect/snapshot.h"

struct reference {
    uint64_t from; /* 0 for a thread's register */
    size_t target;
};

typedef VECTOR(struct reference) reference_list;

/*
 * Every reference into one of `targets` from memory that is not known to be free, in order of
 * `from`. The targets are sorted, do not overlap, and are each at most a page long.
 */
reference_list find_references(const struct snapshot *snapshot, const range_list *targets);

#endif
