/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the coroutine is doing at each instruction: running, suspending, handing over and so on. */
#ifndef FINISH_INFER_BODY_PHASES_H
#define FINISH_INFER_BODY_PHASES_H

#include "finish/flow/flow.h"
#include "finish/infer/body/dispatch.h"

#define NO_POINT UINT32_MAX

struct node_phase {
    enum coro_phase phase;
    uint32_t point; /* the index with which it suspends here, if there is only one; or NO_POINT */
    bool has_finished; /* every path to it has nulled the resume pointer */
    /* A call of the final await_suspend, which may resume the awaiter and so outdate the link. */
    bool may_release_awaiter;
    /* If not 0, a reader may search for a frame with one of these suspend indexes. */
    uint32_t search_indexes;
};

/* One for each node, to be freed. */
struct node_phase *phases_find(const struct graph *graph, const struct dispatch *dispatch,
                               const struct coroutine *coroutine);

/*
 * Unoptimised clang passes from await_suspend through code that a resumption runs too, where a
 * constant sends it to the exit. This makes that code suspending, which is true of both.
 */
void phases_follow_exits(const struct flow *flow, struct node_phase *phases);

#endif
