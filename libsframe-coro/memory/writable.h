/* SPDX-License-Identifier: MIT */
/* Passes over all the writable memory of this process, or of a target. */
#ifndef MEMORY_WRITABLE_H
#define MEMORY_WRITABLE_H

#include "libsframe-coro/memory/space.h"

/* Returns false to stop. */
typedef bool page_visitor(void *context, uint64_t address, const uint64_t *words);

/* Ask this first: a program that has restricted its reads may die of any other system call. */
bool sfc_may_visit_writable(const struct space *space);

/*
 * Visits a copy of each SMALLEST_PAGE bytes, but for the reader's own copies of other memory.
 * Returns false if it stopped early, if it may have missed some, or if that would take too long.
 */
bool sfc_visit_writable(struct space *space, page_visitor *visit, void *context);

#endif
