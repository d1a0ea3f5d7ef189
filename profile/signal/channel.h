/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The shared memory through which every sampled thread of every process hands samples to `record`.
 *
 * It is a pool of slots and not a ring, so that a process killed in mid-sample costs one slot and
 * blocks nobody. A thread claims the next free slot, unwinds straight into it and marks it ready.
 * The recorder frees the ready slots and rewinds the search, so only the first few are ever
 * touched.
 */
#ifndef PROFILE_SIGNAL_CHANNEL_H
#define PROFILE_SIGNAL_CHANNEL_H

#include <limits.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

#include "profile/sample.h"

/* The environment variable that holds the channel's path. */
#define CHANNEL_VARIABLE "SFRAME_CORO_RECORD_CHANNEL"

enum {
    CHANNEL_SLOTS_MAX = 8192,
    CHANNEL_MODULES = 2048,
    CHANNEL_BUILD_ID_MAX = 64,
};

enum slot_state {
    SLOT_FREE,
    SLOT_CLAIMED,
    SLOT_READY,
};

struct channel_slot {
    _Atomic uint32_t state;
    struct sample sample;
};

/* A file that holds code. A frame's module is its position in the table, plus one. */
struct channel_module {
    _Atomic uint64_t identity; /* a hash of the name and the build ID; 0 while the entry is free */
    _Atomic bool is_ready;
    uint8_t build_id_size;
    uint8_t build_id[CHANNEL_BUILD_ID_MAX];
    char path[PATH_MAX];
};

struct channel {
    /* Set by the recorder. */
    uint64_t period_ns;
    bool splices;
    _Atomic bool is_closed;

    _Atomic uint32_t next_slot;
    _Atomic uint64_t lost_samples;
    struct channel_module modules[CHANNEL_MODULES];
    struct channel_slot slots[];
};

static inline size_t channel_size(uint32_t slot_count)
{
    return sizeof(struct channel) + slot_count * sizeof(struct channel_slot);
}

/* A limit on the size of files holds for shared memory too, and leaves fewer slots. */
static inline uint32_t channel_slots_within(uint64_t size)
{
    if (size >= channel_size(CHANNEL_SLOTS_MAX))
        return CHANNEL_SLOTS_MAX;
    return size > channel_size(0) ? (size - channel_size(0)) / sizeof(struct channel_slot) : 0;
}

#endif
