/* SPDX-License-Identifier: MIT */
/* Reads this process's memory that may be gone, with few system calls. */
#ifndef MEMORY_SNAPSHOT_H
#define MEMORY_SNAPSHOT_H

#include "libsframe-coro/memory/self.h"
#include "libsframe-coro/memory/seqlock.h"

enum {
    BLOCK_SIZE = 128,
    BLOCK_COUNT = 32,
    GUESS_BITS = 8,
};

/* What a read needs of a snapshot: copies of small blocks of memory. */
struct snapshot_blocks {
    seqlock lock;
    const uint8_t *data;
    uint64_t starts[BLOCK_COUNT];     /* 1, which starts no block, where there is none */
    uint8_t guesses[1 << GUESS_BITS]; /* which block has a start, by its hash */
};

/* A walk's use of a snapshot. Only `blocks` need be set at first, to NULL. */
struct snapshot_claim {
    struct snapshot_blocks *blocks;
    uint64_t lock_count;
    uint32_t used; /* a bit for each block */
    bool has_missed;
};

/* Reads the word at `address`, if that needs neither a system call nor a search. */
static inline bool snapshot_peek(struct snapshot_claim *claim, uint64_t address, uint64_t *value)
{
    struct snapshot_blocks *blocks = claim->blocks;
    uint64_t offset = address % BLOCK_SIZE;

    if (!blocks || offset > BLOCK_SIZE - WORD_SIZE)
        return false;

    unsigned block = blocks->guesses[hash_bits(address - offset, GUESS_BITS)];

    if (blocks->starts[block] != address - offset)
        return false;
    *value = *(const loose_word *)&blocks->data[(size_t)block * BLOCK_SIZE + offset];
    claim->used |= UINT32_C(1) << block;
    return seqlock_is_unchanged(&blocks->lock, claim->lock_count);
}

/*
 * Reads 1 to 16 bytes. If that takes a system call, it also fetches what is at `next`, unless that
 * is 0.
 */
bool sfc_snapshot_read(struct snapshot_claim *claim, uint64_t address, void *buffer, size_t size,
                       uint64_t next);

/* Returns false if no snapshot is to be had. Otherwise it has the address, if that is readable. */
bool sfc_snapshot_extend(struct snapshot_claim *claim, uint64_t address, uint64_t next);

/* Tells later walks what this one has read. `is_final` says that it will read no more. */
void sfc_snapshot_publish(struct snapshot_claim *claim, bool is_final);

#endif
