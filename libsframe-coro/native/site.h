/* SPDX-License-Identifier: MIT */
/*
 * All that the tables say about one place in the code. A site is named as a return address would
 * name it: by the address after it. So an interrupted frame's is its PC plus 1.
 */
#ifndef NATIVE_SITE_H
#define NATIVE_SITE_H

#include "libsframe-coro/memory/space.h"

enum site_flag {
    /* methods_available and `saved` are filled in, which may take a search of every table. */
    SITE_DETAILED = 1,
    SITE_SIGRETURN = 2,     /* the caller's registers are in a ucontext_t; ignore `rule` */
    SITE_SAVED_FROM_FP = 4, /* `saved` counts from the frame pointer, not from the CFA */
    SITE_IN_CODE = 8,       /* of a module, or registered */
};

enum {
    FRAME_POINTER_METHODS = SFRAME_CORO_METHOD_FRAME_POINTER | SFRAME_CORO_METHOD_FRAME_POINTER_32,
    TABLE_METHODS = SFRAME_CORO_METHOD_SFRAME | SFRAME_CORO_METHOD_EH_FRAME,
};

/* In site.saved. */
enum {
    SAVED_SAME = INT16_MIN,
    SAVED_UNKNOWN,
};

struct site {
    struct frame_rule rule;
    int16_t saved[ARCH_MAX_SAVED]; /* where each of arch.saved is, in words */
    struct coro_state state;
    int32_t resume_offset; /* from the site to its coroutine's resume function */
    uint8_t method;        /* or 0 */
    uint8_t methods_available;
    uint8_t flags;
};

/* Looks in the caches, then in the tables. The result may be detailed without being asked. */
void sfc_site_find(struct space *space, uint64_t address, bool detailed, struct site *site);

/* Whether it is cached as more than an ordinary frame, in a permanent module. */
bool sfc_site_is_recorded(uint64_t address);

/* Looks in the tables. */
void sfc_site_decode(struct space *space, uint64_t address, bool detailed, struct site *site);

/* Empties the caches, when what they hold may no longer be the best there is. */
void sfc_site_forget_all(void);

static inline bool site_is_anchor(const struct site *site)
{
    return site->state.anchor != CORO_NO_ANCHOR;
}

#endif
