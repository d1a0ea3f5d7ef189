/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef SUPPORT_PARALLEL_H
#define SUPPORT_PARALLEL_H

#include <stddef.h>

enum {
    MAX_THREADS = 4
};

/* Within `work`: which thread this is, below MAX_THREADS. The caller's own is 0. */
size_t parallel_thread(void);

/* Calls `work` once for each position below `count`, on several threads if there are many. */
void parallel_for(size_t count, void (*work)(size_t position, void *context), void *context);

#endif
