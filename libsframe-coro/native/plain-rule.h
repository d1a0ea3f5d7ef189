/* SPDX-License-Identifier: MIT */
/* An ordinary frame's rule as a fact for the cache, and the step that it describes. */
#ifndef NATIVE_PLAIN_RULE_H
#define NATIVE_PLAIN_RULE_H

#include "libsframe-coro/native/position.h"
#include "libsframe-coro/native/site.h"

/*
 * The low 16 bits are the distance from the base register to the return address, so that next to
 * nothing stands between one load and the next. The other distances are in words.
 */
enum {
    PLAIN_TO_CFA_SHIFT = 16, /* from the return address up to the CFA */
    PLAIN_TO_CFA_MASK = 0x7f,
    PLAIN_TO_FP_SHIFT = 23, /* from it down to the saved frame pointer; 0 if there is none */
    PLAIN_TO_FP_MASK = 0x7,
    PLAIN_BASE_IS_FP = 1 << 26,
};

struct plain_frame {
    uint64_t pc;
    uint64_t sp;
    uint64_t fp;
};

/* Where PCs go. They may be a caller's array of void pointers. */
struct pc_list {
    loose_word *next;
    loose_word *end;
    bool stops_at_hidden; /* at a frame that only hands over, instead of passing it */
};

static inline struct plain_frame position_frame(const struct position *position)
{
    return (struct plain_frame){position->site, position->sp, position->fp};
}

static inline void position_move(struct position *position, struct plain_frame to, uint32_t depth)
{
    position->site = to.pc;
    position->sp = to.sp;
    position->fp = to.fp;
    position->depth = depth;
}

/* Caches the site if it is an ordinary frame. Returns whether it newly did. */
bool sfc_plain_add(const struct cache_view *view, uint64_t address, const struct site *site);

/*
 * Caches up to `count` frames from this one on, for as long as they are new, ordinary, and in
 * one module's .sframe. Returns whether it cached any. `last` is as for plain_step.
 */
bool sfc_plain_learn(struct space *space, struct plain_frame at, uint64_t last, size_t count);

static inline uint64_t plain_to_cfa(uint64_t word)
{
    return (word >> PLAIN_TO_CFA_SHIFT & PLAIN_TO_CFA_MASK) * WORD_SIZE;
}

static inline uint64_t plain_to_fp(uint64_t word)
{
    return (word >> PLAIN_TO_FP_SHIFT & PLAIN_TO_FP_MASK) * WORD_SIZE;
}

/* The stack pointer must be in the trusted range, whose last word is at `last`. */
static inline bool plain_step(struct plain_frame *at, uint64_t word, uint64_t last,
                              uint64_t signature_mask)
{
    uint64_t base = at->sp;
    uint64_t distance = (uint16_t)word;

    if (__builtin_expect(word & PLAIN_BASE_IS_FP, false)) {
        if (at->fp < at->sp || at->fp > last)
            return false;
        base = at->fp;
    }

    uint64_t slot = base + distance;

    if (__builtin_expect(slot > last, false))
        return false;

    /* Hides that this is `slot`, so that the load does its own addition and does not wait. */
    __asm__("" : "+r"(distance));

    uint64_t pc = load_word(base + distance) & ~signature_mask;
    uint64_t fp = load_word(slot - plain_to_fp(word));

    if (__builtin_expect(pc == 0, false))
        return false;
    /* Whether a function saves it cannot be predicted: keeps the load out of any branch. */
    __asm__("" : "+r"(fp));
    at->fp = plain_to_fp(word) != 0 ? fp : at->fp;
    at->pc = pc;
    at->sp = slot + plain_to_cfa(word);
    return true;
}

#endif
