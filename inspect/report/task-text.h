/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the list of tasks and their tree both print. */
#ifndef INSPECT_REPORT_TASK_TEXT_H
#define INSPECT_REPORT_TASK_TEXT_H

#include <stdio.h>

#include "inspect/snapshot.h"

/* A blank line, and "3 tasks, the first at 0x55d0c4a012f0". */
void print_task_count(FILE *out, size_t count, uint64_t first);

/* `before`, and "waits for Mutex::lock". */
void print_awaited(FILE *out, const char *before, const char *operation);

/* A line, if the end is a loss. `what` is SPLICE_LOSS or TRACE_LOSS. */
void print_loss(FILE *out, const char *what, uint32_t end);

/* Every `stride`th item is the address of a coroutine, or 0. */
struct like_coroutines {
    const uint64_t *items;
    size_t count;
    size_t stride;
};

/* A line for each of the first few distinct lists of arguments, if the snapshot has any. */
void print_arguments(FILE *out, const struct snapshot *snapshot, const char *indent,
                     struct like_coroutines coroutines);

void print_task_tree(FILE *out, const struct snapshot *snapshot);

#endif
