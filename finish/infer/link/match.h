/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Matches wakes with the waits of a whole image, and makes checked links of those that have one. */
#ifndef FINISH_INFER_LINK_MATCH_H
#define FINISH_INFER_LINK_MATCH_H

#include "finish/infer/link/candidates.h"
#include "finish/infer/link/fit.h"
#include "finish/infer/link/references.h"

enum {
    ANY_SLOT = NO_OFFSET + 1 /* of a table: it is called by code that we have not seen */
};

/* Many points wait alike. */
struct wait_group {
    const struct wait *wait;
    bool is_explained; /* some promise's wake fits it exactly */
    bool is_resumed;   /* and that wake is known to be a handle's */
    bool is_posted;    /* or some such wake posts it, so it may lie in a run queue */
    uint32_t waits;    /* enum coro_wait */
};

struct matcher {
    struct model *model;
    struct interned distinct_waits;
    VECTOR(struct wait_group) groups;
    position_list group_of_point;
    position_list first_point; /* of each coroutine, in that list */
    struct interned claims;
    VECTOR(struct match *) matches; /* one for each claim */
    unsigned kind_count;
    uint32_t member_kinds; /* of links that are one load from the frame */
    bool may_have_jobs;    /* some such link may be a run queue's */
    bool has_relay;        /* some wait relays */
};

/* What is known of the coroutine whose wake it is. */
struct claimant {
    enum waker waker;
    const position_list *creators; /* or NULL */
    bool passes_on_handle;         /* the word is known to be one, so another module may fill it */
    bool has_link;                 /* already, from its promise */
    bool frees_frame;              /* so it keeps no result for an awaiter */
    bool also_posts; /* the word that it may resume, which no job does with the next in its queue */
};

void matcher_init(struct matcher *matcher, struct model *model);
void matcher_free(struct matcher *matcher);

/* Whether some wait fits a promise's wake exactly. Call it for them all before the rest. */
bool matcher_explain(struct matcher *matcher, const struct wake *wake);

/* Whether any point leaves its handle where no promise is known to find it. */
bool matcher_has_unexplained(const struct matcher *matcher, const position_list *coroutines);

/* Adds the links that a wake can be the end of. */
void matcher_add_candidates(struct matcher *matcher, const struct wake *wake,
                            struct claimant claimant, candidate_list *candidates);

/* Tells each resume point of the model what it can wait for, and how a reader checks that. */
void matcher_mark_points(const struct matcher *matcher);

#endif
