/* SPDX-License-Identifier: MIT */
/* The address space that a walk reads: this process's, or a target's through its callbacks. */
#ifndef MEMORY_SPACE_H
#define MEMORY_SPACE_H

#include "libsframe-coro/arch/arch.h"
#include "libsframe-coro/memory/self.h"
#include "libsframe-coro/native/module.h"

#include <limits.h>
#include <sframe-coro.h>

struct space {
    const struct sframe_coro_target *target; /* NULL for this process */
    const struct arch *arch;
    uint64_t signature_mask;
    uint8_t methods;
    bool trusts_links;
    struct stack_range stack;
    struct snapshot_claim snapshot;
    struct cache_view view; /* the last one used */
    struct module module;   /* the last one used */
};

/* Returns false if the options make no sense. */
bool sfc_space_open(struct space *space, const struct sframe_coro_options *options);

/* Reads a little-endian integer of 1 to 8 bytes. `next` is as for sfc_self_read. */
bool sfc_space_read(struct space *space, uint64_t address, size_t size, uint64_t next,
                    uint64_t *value);

/* Whether the code at an address is this, of at most 16 bytes. */
bool sfc_space_matches(struct space *space, uint64_t address, const uint8_t *code, size_t size);

/* Valid until the next call. NULL if there is none. */
const struct module *sfc_space_module(struct space *space, uint64_t address);

bool sfc_space_thread_pointer(struct space *space, uint64_t *pointer);
bool sfc_space_thread_specific(struct space *space, uint32_t key, uint64_t *value);

static inline bool stack_range_holds(struct stack_range range, uint64_t address)
{
    return address >= range.low && address < range.high && range.high - address >= sizeof address;
}

static inline bool space_read_word(struct space *space, uint64_t address, uint64_t *value)
{
    if (!stack_range_holds(space->stack, address))
        return sfc_space_read(space, address, space->arch->word_size, 0, value);
    *value = load_word(address);
    return true;
}

static inline uint64_t load_integer(uint64_t address, size_t size)
{
    uint64_t value = 0;

    if (size == WORD_SIZE)
        return load_word(address);
    while (size-- > 0)
        value = value << CHAR_BIT | ((const uint8_t *)address)[size];
    return value;
}

/* Reads memory that a link led to, which the caller may have vouched for. */
static inline bool space_read_linked(struct space *space, uint64_t address, size_t size,
                                     uint64_t next, uint64_t *value)
{
    if (!space->trusts_links || address < SMALLEST_PAGE)
        return sfc_space_read(space, address, size, next, value);
    *value = load_integer(address, size);
    return true;
}

/* Makes space->view the one for this address. False if facts about it cannot be cached. */
static inline bool space_select_view(struct space *space, uint64_t address)
{
    if (space->target)
        return false;
    if (!cache_view_is_permanent(&space->view) && cache_view_holds(&space->view, address))
        return true;
    return sfc_self_cache_view(address, &space->view);
}

#endif
