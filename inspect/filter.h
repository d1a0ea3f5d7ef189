/* SPDX-License-Identifier: GPL-3.0-or-later */
/* --focus and --ignore: which stacks count, judged by the names and source lines of their calls. */
#ifndef INSPECT_FILTER_H
#define INSPECT_FILTER_H

#include <regex.h>

#include "inspect/snapshot.h"

/* A set of these says which kinds of pattern a stack has matched. */
enum pattern_kind {
    PATTERN_FOCUS = 1,
    PATTERN_IGNORE = 2,
};

struct filter_pattern {
    enum pattern_kind kind;
    regex_t expression;
};

/* A zeroed filter keeps everything. */
struct stack_filter {
    VECTOR(struct filter_pattern) patterns;
    unsigned kinds; /* of all the patterns */
};

/* `text` is a POSIX extended regular expression. */
bool filter_add(struct stack_filter *filter, enum pattern_kind kind, const char *text,
                struct problem *problem);
void filter_free(struct stack_filter *filter);

/* The kinds of pattern that match the call's function or its "file:line". */
unsigned filter_match(const struct stack_filter *filter, const struct source_call *call);

/* `matched` is the union of filter_match over a stack's calls. */
bool filter_keeps(const struct stack_filter *filter, unsigned matched);

/* Drops the threads, fibers and tasks that do not count. Returns whether that was all. */
bool filter_snapshot(const struct stack_filter *filter, struct snapshot *snapshot);

#endif
