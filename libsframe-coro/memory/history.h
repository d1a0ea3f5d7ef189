/* SPDX-License-Identifier: MIT */
/*
 * The addresses that earlier walks read together, as a guess at what a walk is about to read.
 * A wrong guess costs only time, so threads share it with no lock, and it may give any address.
 */
#ifndef MEMORY_HISTORY_H
#define MEMORY_HISTORY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    HISTORY_PREFETCHES = 8
};

/* None may be 0. */
void sfc_history_add(const uint64_t *addresses, size_t count);

/* Copies up to `room` of the addresses that were last added with this one. Returns how many. */
size_t sfc_history_recall(uint64_t address, uint64_t *addresses, size_t room);

/* Has the processor fetch those that were added next after it. False if it is not known. */
bool sfc_history_prefetch(uint64_t address);

#endif
