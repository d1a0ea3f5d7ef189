/* SPDX-License-Identifier: MIT */
/* A fixed pool of scratch areas, each with a flag that says it is in use. */
#include "libsframe-coro/memory/scratch.h"

#include "libsframe-coro/memory/self.h"

enum {
    AREA_BITS = 6,
    AREA_COUNT = 1 << AREA_BITS,
};

static struct area {
    _Alignas(64) unsigned char room[SCRATCH_SIZE];
    _Atomic bool is_taken;
} areas[AREA_COUNT];

void *sfc_scratch_take(void)
{
    /* A thread tends to get the same area again, and so keeps it in its processor's cache. */
    unsigned first = hash_bits((uintptr_t)&sfc_self_stack, AREA_BITS);

    for (unsigned tried = 0; tried < AREA_COUNT; tried++) {
        struct area *area = &areas[(first + tried) % AREA_COUNT];

        if (!atomic_load_explicit(&area->is_taken, memory_order_relaxed) &&
            !atomic_exchange_explicit(&area->is_taken, true, memory_order_acquire))
            return area;
    }
    return NULL;
}

void sfc_scratch_return(void *area)
{
    atomic_store_explicit(&((struct area *)area)->is_taken, false, memory_order_release);
}
