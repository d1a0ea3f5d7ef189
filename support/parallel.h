/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef SUPPORT_PARALLEL_H
#define SUPPORT_PARALLEL_H

#include <stddef.h>

/* Calls `work` once for each position below `count`, on several threads if there are many. */
void parallel_for(size_t count, void (*work)(size_t position, void *context), void *context);

#endif
