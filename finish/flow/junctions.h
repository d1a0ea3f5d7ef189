/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The states that a pass over a function keeps where paths meet, and its queue of those places. */
#ifndef FINISH_FLOW_JUNCTIONS_H
#define FINISH_FLOW_JUNCTIONS_H

#include "finish/flow/graph.h"

/* Where paths may meet, and so where a state is kept. One for each node. */
struct junction {
    bool is_landing_pad;
    bool is_in_handler; /* every path to it has passed a landing pad */
    bool is_queued;
    bool has_several_sources;
    uint32_t source;
    struct state *state; /* state_size() bytes, or NULL */
};

struct flow {
    struct graph graph;
    struct junction *junctions;
    size_t junction_count;
};

struct pass {
    struct flow *flow;
    struct graph *graph;
    struct world *world;
    const char *symbol;
    VECTOR(uint32_t) queue; /* of junctions whose states have changed */
    size_t steps;
    bool is_in_handler; /* as for the junction at which the current walk began */
    struct extent new_part;
    bool must_start_over;
    uint64_t lost_at; /* the address of a jump that could not be followed, or 0 */
};

/* Sites name opaque values: those that an instruction makes, and those that meet before it. */
static inline uint32_t site_of(uint32_t node)
{
    return 2 * node + 1;
}

static inline uint32_t site_before(uint32_t node)
{
    return 2 * node + 2;
}

/* Forgets what an earlier pass found but its targets, and queues the function's entry. */
void junctions_start(struct pass *pass, const struct state *entry);

/* Records an edge, and brings the state along it if it leads to a junction. */
void junctions_follow(struct pass *pass, uint32_t from, uint32_t to, enum edge_kind kind,
                      struct state *state);

void junctions_free(struct flow *flow);

#endif
