/* SPDX-License-Identifier: MIT */
/*
 * All that the tables say about one place in the code. A site is named as a return address would
 * name it: by the address after it. So an interrupted frame's is its PC plus 1.
 */
#ifndef NATIVE_SITE_H
#define NATIVE_SITE_H

#include "libsframe-coro/memory/space.h"

enum site_flag {
    /* methods_available and the saved registers are filled in, by a search of every table. */
    SITE_DETAILED = 1,
    SITE_SIGRETURN = 2,     /* the caller's registers are in a ucontext_t; ignore `rule` */
    SITE_SAVED_FROM_FP = 4, /* `saved` counts from the frame pointer, not from the CFA */
    SITE_IN_CODE = 8,       /* of a module, or registered */
    SITE_ANCHOR = 16,
    SITE_PLAIN = 32,             /* plain_step can apply its rule */
    SITE_FROM_CODE = 64,         /* no table gave its rule: see no-table.h */
    SITE_SIZE_IS_ESTIMATE = 128, /* the frame may be larger than that rule says */
    /* The flags of its coro_state come next. */
    SITE_STATE_SHIFT = 8,
    SITE_STATE_FLAGS = 0x3f << SITE_STATE_SHIFT,
    SITE_INLINED_CALL = CORO_STATE_INLINED_CALL << SITE_STATE_SHIFT,
    SITE_QUICK = 1 << 15, /* it is SITE_PLAIN and ordinary */
};

enum {
    FRAME_POINTER_METHODS = SFRAME_CORO_METHOD_FRAME_POINTER | SFRAME_CORO_METHOD_FRAME_POINTER_32,
    TABLE_METHODS = SFRAME_CORO_METHOD_SFRAME | SFRAME_CORO_METHOD_EH_FRAME,
};

struct site {
    struct frame_rule rule;
    uint16_t flags;
    uint8_t method; /* or 0 */
    uint8_t phase : 3;
    uint8_t methods_available : 5;
    struct coro_location frame; /* of its coroutine */
    /* By index in arch.saved, the registers that the caller finds... */
    uint16_t kept;                 /* ...as they are */
    uint16_t stored;               /* ...in this frame */
    int16_t saved[ARCH_MAX_SAVED]; /* where those are, in words */
};

/* Looks in the tables. */
void sfc_site_decode(struct space *space, uint64_t address, bool detailed, struct site *site);

struct eh_row;

/* Sets `kept`, `stored` and `saved`, which start as zero. */
void sfc_site_note_saved_registers(const struct arch *arch, const struct eh_row *row,
                                   struct site *site);

/* Whether it is in a module's code or in registered code, and whether a table has its rule. */
bool sfc_site_is_code(struct space *space, uint64_t address);
bool sfc_site_has_table(struct space *space, uint64_t address);

/* The resume function of the coroutine whose code this is, or 0. */
uint64_t sfc_site_decode_resume(struct space *space, uint64_t address);

/* enum coro_state_flag */
static inline unsigned site_state_flags(const struct site *site)
{
    return (site->flags & SITE_STATE_FLAGS) >> SITE_STATE_SHIFT;
}

/* Whether it is no part of a coroutine or of an anchor. */
static inline bool site_is_ordinary(const struct site *site)
{
    return site->phase == CORO_PHASE_NONE && !(site->flags & (SITE_ANCHOR | SITE_INLINED_CALL));
}

/* Whether it is a running coroutine, and would otherwise be ordinary. */
static inline bool site_only_runs(const struct site *site)
{
    struct site rest = {.flags = site->flags};

    return site->phase == CORO_PHASE_RUNNING && site_is_ordinary(&rest);
}

/* Whether its saved registers are known, and count from the CFA. */
static inline bool site_saves_from_cfa(const struct site *site)
{
    return (site->flags & (SITE_DETAILED | SITE_SAVED_FROM_FP)) == SITE_DETAILED;
}

#endif
