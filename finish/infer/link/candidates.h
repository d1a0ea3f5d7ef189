/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The links that a coroutine or a callback may have, and their order as alternatives. */
#ifndef FINISH_INFER_LINK_CANDIDATES_H
#define FINISH_INFER_LINK_CANDIDATES_H

#include "finish/model.h"

/* The best first. */
enum rank {
    RANK_EXACT,
    RANK_LOOSE,
    RANK_BODY,
    RANK_CALLBACK, /* of use only if some callback leads on from there */
    RANK_FOREIGN,  /* no coroutine of this module can be the awaiter */
    RANK_DOUBT,    /* where the others find nobody, the chain is cut */
};

struct candidate {
    struct link link;
    struct wake wake;
    enum rank rank;
};

typedef VECTOR(struct candidate) candidate_list;

/* Chains the best as alternatives, and frees the list. CORO_NO_LINK if it is empty. */
uint16_t candidates_to_link(struct model *model, candidate_list *candidates);

#endif
