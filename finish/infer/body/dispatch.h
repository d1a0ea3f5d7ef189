/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The switch on the suspend index with which a coroutine's body begins. */
#ifndef FINISH_INFER_BODY_DISPATCH_H
#define FINISH_INFER_BODY_DISPATCH_H

#include "finish/flow/graph.h"

struct dispatch {
    uint32_t index_offset;
    uint8_t index_size;      /* 0: there is no switch */
    uint32_t first_decision; /* a node, or NO_NODE */
};

/* The first test of a small field of the frame. Whether that is the index is the caller's call. */
struct dispatch dispatch_find(const struct graph *graph);

/* Whether a branch or a jump goes by the index. */
bool dispatch_is_decision(const struct graph *graph, const struct dispatch *dispatch,
                          const struct node *node);

/* Where a decision leads for this index; NO_NODE if that cannot be told. */
uint32_t dispatch_decide(const struct graph *graph, const struct dispatch *dispatch,
                         uint32_t decision, uint64_t index);

/* Where the coroutine goes on when it is resumed with this index, or NO_NODE. */
uint32_t dispatch_target(const struct graph *graph, const struct dispatch *dispatch,
                         uint64_t index);

bool cell_covers_index(const struct cell *store, const struct dispatch *dispatch);
bool node_stores_index(const struct node *node, const struct dispatch *dispatch);

/* False if the node does not store the index, or not a constant. */
bool node_stored_index(const struct node *node, const struct dispatch *dispatch, uint64_t *index);

/* Nulling the resume pointer marks a coroutine as finished. */
bool cell_marks_finished(const struct cell *store);

static inline bool node_marks_finished(const struct node *node)
{
    return cell_marks_finished(&node->frame_store);
}

#endif
