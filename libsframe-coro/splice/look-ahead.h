/* SPDX-License-Identifier: MIT */
/* What the native walk is going to meet, or has passed. Each function walks a copy of it. */
#ifndef SPLICE_LOOK_AHEAD_H
#define SPLICE_LOOK_AHEAD_H

#include "libsframe-coro/splice/anchor.h"

/* The next coroutine on the native stack that could be an awaiter too. */
struct upcoming {
    uint64_t frame;        /* or 0 */
    uint64_t site;         /* or 0 */
    uint64_t inlined_call; /* the first site up to there that is one; or 0 */
    bool is_known;
};

struct look_ahead {
    struct upcoming upcoming;
    /* Kept here to spare the stack. */
    struct native native;
    struct site site;
};

/* Whether the frame's suspend index shows that it no longer waits where this site suspended it. */
bool sfc_look_at_index(struct space *space, const struct site *site, uint64_t address,
                       uint64_t frame);

/*
 * is_before_resume, for the frame that the current one has called. It passes again the frames since
 * the registers were last brought up to date, and takes that answer for those before them.
 */
bool sfc_look_back_for_resume(struct look_ahead *look, const struct native *from,
                              struct space *space, bool earlier_answer);

/* Sets look->upcoming. */
void sfc_look_for_coroutine(struct look_ahead *look, const struct native *from,
                            struct space *space);

/* Whether a native frame has this return address. */
bool sfc_look_for_return_address(struct look_ahead *look, const struct native *from,
                                 struct space *space, uint64_t pc);

/*
 * Whether the frame at upcoming->inlined_call stands for this awaiter, and for the rest of its
 * chain up to any coroutine whose body that frame is.
 */
bool sfc_look_for_inlined(const struct upcoming *upcoming, struct space *space, uint64_t awaiter,
                          struct chain *rest);

/* The task of the next anchor, unless a coroutine comes first. */
struct chain sfc_look_for_anchor(struct look_ahead *look, const struct native *from,
                                 struct space *space, const struct anchors_passed *passed);

#endif
