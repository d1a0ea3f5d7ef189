/* SPDX-License-Identifier: MIT */
/*
 * The fast path: a run of ordinary frames on this thread's own stack, by one cached word each.
 *
 * It tracks the stack pointer, the frame pointer and the return address, and nothing else. It stops
 * at the first frame that is not cached or does not look right, and leaves that to native.c.
 */
#ifndef NATIVE_PLAIN_H
#define NATIVE_PLAIN_H

#include "libsframe-coro/native/registers.h"
#include "libsframe-coro/native/site-cache.h"

/* Where PCs go. They may be a caller's array of void pointers. */
struct pc_list {
    loose_word *next;
    loose_word *end;
    bool stops_at_hidden; /* at a frame that only hands over, instead of passing it */
};

struct plain_frame {
    uint64_t pc;
    uint64_t sp;
    uint64_t fp;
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

static inline bool is_based_on_fp(const struct site *shape)
{
    return shape->rule.cfa.dwarf_register == HOST_FP;
}

static inline bool site_is_outermost(const struct site *site)
{
    return (site->rule.flags & RULE_OUTERMOST) && site_is_ordinary(site);
}

static inline bool site_is_hidden(const struct site *site)
{
    return site->phase == CORO_PHASE_HANDING_OVER &&
           (site->flags & (SITE_PLAIN | SITE_ANCHOR)) == SITE_PLAIN;
}

/*
 * Applies a rule that is SITE_PLAIN. The stack pointer must be in the range that plain loads can
 * read, whose last word is at `last`; so is the caller's, unless this returns false.
 */
static inline bool plain_step(struct plain_frame *at, const struct site *shape, uint64_t distance,
                              uint64_t last, uint64_t signature_mask)
{
    uint64_t base = at->sp;

    if (__builtin_expect(is_based_on_fp(shape), false)) {
        if (at->fp < at->sp || at->fp > last)
            return false;
        base = at->fp;
    }

    uint64_t cfa = base + distance - shape->rule.return_address.offset;
    int64_t fp_offset = shape->rule.frame_pointer.offset;

    if (__builtin_expect(cfa > last, false))
        return false;
    /* Hides that the sum is known, so that the load does its own addition and does not wait. */
    __asm__("" : "+r"(distance));
    at->pc = load_word(base + distance) & ~signature_mask;
    at->sp = cfa;

    uint64_t fp = load_word(cfa + fp_offset);

    /* Whether a function saves it cannot be predicted: keeps the load out of any branch. */
    __asm__("" : "+r"(fp));
    at->fp = fp_offset != 0 ? fp : at->fp;
    return true;
}

enum run_end {
    RUN_STOPPED,
    RUN_UNCACHED,
    RUN_OUTERMOST, /* that frame has been passed */
};

/* Advances a position that is not exact, listing the frames passed if `list` is not NULL. */
enum run_end sfc_plain_run(struct position *position, struct stack_range stack,
                           struct pc_list *list);

/* Advances such a position no further than `depth`, keeping the registers up to date. */
void sfc_plain_run_with_registers(struct position *position, struct saved_registers *saved,
                                  const struct cache_view *view, uint64_t last, uint32_t depth);

/*
 * Caches up to `count` frames from this one on, for as long as they are new, ordinary, and in
 * one module's .sframe. Returns whether it cached any.
 */
bool sfc_plain_learn(struct space *space, struct plain_frame at, size_t count);

#endif
