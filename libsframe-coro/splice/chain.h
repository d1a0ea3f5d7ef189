/* SPDX-License-Identifier: MIT */
/* Follows links from awaiter to awaiter, by the tables. It knows nothing of the native stack. */
#ifndef SPLICE_CHAIN_H
#define SPLICE_CHAIN_H

#include "libsframe-coro/memory/space.h"
#include "libsframe-coro/splice/link-step.h"

struct chain {
    uint64_t pointer; /* to the next awaiter */
    uint64_t child;   /* see link_child */
    /* For a node: its link, in the table of the module that holds `owner`. */
    uint64_t owner;
    uint64_t cycle_mark; /* for link_count_hop, as is `length` */
    uint32_t length;
    uint16_t link;
    uint8_t loads;   /* that the link made */
    uint8_t target;  /* enum coro_target */
    uint8_t end;     /* enum sframe_coro_end; unless NONE, there is no next awaiter */
    bool is_checked; /* the link that gave `pointer` is CORO_LINK_CHECKED */
    bool is_at_noop; /* it ended at std::noop_coroutine, whose frame `pointer` is */
    bool is_joined;  /* it ended before the next coroutine on the native stack */
};

struct awaiter {
    uint64_t pc;
    uint64_t coroutine; /* its frame; 0 for a node or an object */
    /* For a coroutine, in the table of space->module; or NULL. */
    const struct coro_coroutine *entry;
    const struct coro_point *point;
    bool is_node;
};

/* A chain whose first awaiter is this coroutine. */
static inline struct chain chain_at(uint64_t coroutine)
{
    return (struct chain){.pointer = coroutine, .target = CORO_TARGET_COROUTINE};
}

static inline struct chain chain_ended(enum sframe_coro_end end)
{
    return (struct chain){.end = end};
}

static inline bool chain_is_at_coroutine(const struct chain *chain)
{
    return !chain->end && chain->target == CORO_TARGET_COROUTINE;
}

/* Counts what is at chain->pointer. Returns false if it has been passed before. */
static inline bool chain_count(struct chain *chain)
{
    return link_count_hop(chain->pointer, &chain->cycle_mark, &chain->length);
}

/* Returns false, and sets chain->end, if there is none. A cycle of coroutines is not noticed. */
bool sfc_chain_next(struct chain *chain, struct space *space, struct awaiter *awaiter);

/* Moves on from `pointer` by a link of space->module, or by its alternatives. */
void sfc_chain_follow(struct chain *chain, struct space *space, uint16_t link, uint64_t pointer);

/* Moves on from a frame of a coroutine of space->module to its awaiter. */
void sfc_chain_leave(struct chain *chain, struct space *space,
                     const struct coro_coroutine *coroutine, uint64_t frame);

/* The entry for a resume function, in the table of space->module. NULL if there is none. */
const struct coro_coroutine *sfc_chain_coroutine(struct space *space, uint64_t resume);

static inline bool chain_read_word(struct space *space, uint64_t address, uint64_t *value)
{
    return space_read_linked(space, address, sizeof *value, 0, value);
}

#endif
