/* SPDX-License-Identifier: MIT */
/*
 * A sequence lock that nobody waits for. The count is odd while a writer is at work; a second
 * writer gives up, and a reader takes it as a miss. So a signal handler may interrupt either.
 */
#ifndef MEMORY_SEQLOCK_H
#define MEMORY_SEQLOCK_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

typedef _Atomic uint64_t seqlock;

/* Takes the lock if its count is still `count`. */
static inline bool seqlock_try_write(seqlock *lock, uint64_t count)
{
    if (count % 2 != 0 || !atomic_compare_exchange_strong(lock, &count, count + 1))
        return false;
    atomic_thread_fence(memory_order_release);
    return true;
}

/* Returns the new count. */
static inline uint64_t seqlock_end_write(seqlock *lock)
{
    uint64_t count = atomic_load_explicit(lock, memory_order_relaxed) + 1;

    atomic_store_explicit(lock, count, memory_order_release);
    return count;
}

static inline uint64_t seqlock_count(seqlock *lock)
{
    return atomic_load_explicit(lock, memory_order_acquire);
}

/* Whether what was read since the count was `count` is whole. */
static inline bool seqlock_is_unchanged(seqlock *lock, uint64_t count)
{
    atomic_thread_fence(memory_order_acquire);
    return count % 2 == 0 && atomic_load_explicit(lock, memory_order_relaxed) == count;
}

static inline bool seqlock_load(seqlock *lock, void *copy, const void *shared, size_t size)
{
    uint64_t count = seqlock_count(lock);

    __builtin_memcpy(copy, shared, size);
    return seqlock_is_unchanged(lock, count);
}

static inline void seqlock_store(seqlock *lock, void *shared, const void *value, size_t size)
{
    if (!seqlock_try_write(lock, seqlock_count(lock)))
        return;
    __builtin_memcpy(shared, value, size);
    seqlock_end_write(lock);
}

#endif
