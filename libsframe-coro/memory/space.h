/* SPDX-License-Identifier: MIT */
/* The address space that a walk reads: this process's, or a target's through its callbacks. */
#ifndef MEMORY_SPACE_H
#define MEMORY_SPACE_H

#include "libsframe-coro/arch/arch.h"
#include "libsframe-coro/memory/safe-read.h"
#include "libsframe-coro/memory/snapshot.h"
#include "libsframe-coro/native/module.h"

#include <limits.h>
#include <sframe-coro.h>

/* Whether guarded loads may be used. Between calls into the library, anything can change that. */
enum guard_state {
    GUARD_OFF,
    GUARD_UNCHECKED,
    GUARD_READY,
};

struct space {
    const struct sframe_coro_target *target; /* NULL for this process */
    const struct arch *arch;
    uint64_t signature_mask;
    uint8_t methods;
    bool trusts_links;
    uint8_t guard; /* enum guard_state */
    struct stack_range stack;
    struct snapshot_claim snapshot;
    struct cache_view view; /* the last one used */
    struct module module;   /* the last one used */
};

/* Returns false if the options make no sense. */
bool sfc_space_open(struct space *space, const struct sframe_coro_options *options);

/* Reads a little-endian integer of 1 to 8 bytes. `next` is as for sfc_snapshot_read. */
bool sfc_space_read(struct space *space, uint64_t address, size_t size, uint64_t next,
                    uint64_t *value);

/* The same for code, which is quicker to read in its module. */
bool sfc_space_read_code(struct space *space, uint64_t address, size_t size, uint64_t *value);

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

/* The address of its last word. */
static inline uint64_t stack_range_last(struct stack_range range)
{
    return range.high - WORD_SIZE;
}

static inline uint64_t low_bytes(uint64_t word, size_t size)
{
    return word & UINT64_MAX >> (WORD_SIZE - size) * CHAR_BIT;
}

/* Whether read_guarded may be used. */
INLINE bool space_check_guard(struct space *space)
{
    if (space->guard == GUARD_UNCHECKED)
        space->guard = !space->target && sfc_may_load_guarded() ? GUARD_READY : GUARD_OFF;
    return space->guard == GUARD_READY;
}

/* A failure proves nothing: the word may hold that value, or run past the bytes that are wanted. */
INLINE bool read_guarded(uint64_t address, size_t size, uint64_t *value)
{
    uint64_t word = address < SMALLEST_PAGE ? GUARDED_LOAD_FAILED : sfc_guarded_load(address);

    if (word != GUARDED_LOAD_FAILED)
        *value = low_bytes(word, size);
    return word != GUARDED_LOAD_FAILED;
}

/* As sfc_space_read, and quicker where the snapshot has it. */
static inline bool space_read_doubtful(struct space *space, uint64_t address, size_t size,
                                       uint64_t next, uint64_t *value)
{
    /* A word from the same block, even at its end. */
    uint64_t skipped = size == 1 ? address % WORD_SIZE : 0;
    uint64_t word;

    if (snapshot_peek(&space->snapshot, address - skipped, &word)) {
        *value = low_bytes(word >> skipped * CHAR_BIT, size);
        return true;
    }

    bool is_read = sfc_space_read(space, address, size, next, &word);

    *value = word;
    return is_read;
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
        return space_read_doubtful(space, address, size, next, value);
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

/* Looks among the facts of a module that can be unloaded. */
bool sfc_space_find_unloadable_fact(struct space *space, uint64_t address, enum cache_kind kind,
                                    struct fact *fact);

INLINE bool space_find_fact(struct space *space, uint64_t address, enum cache_kind kind,
                            struct fact *fact)
{
    if (!space->target && cache_find(&CACHE_PERMANENT_VIEW, address, kind, fact))
        return true;

    /* A copy, so that the caller's can stay in registers. */
    struct fact found = {0};
    bool is_found = sfc_space_find_unloadable_fact(space, address, kind, &found);

    *fact = found;
    return is_found;
}

/* Checking the guard pays only where one call into the library makes many reads. */
static inline void space_allow_guard(struct space *space, bool allows)
{
    space->guard = allows ? GUARD_UNCHECKED : GUARD_OFF;
}

/* As sfc_snapshot_publish. */
static inline void space_publish(struct space *space, bool is_final)
{
    if (space->snapshot.blocks)
        sfc_snapshot_publish(&space->snapshot, is_final);
}

#endif
