/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Follows the frame from the first argument through a function, finding its edges on the way. */
#ifndef FINISH_FLOW_FLOW_H
#define FINISH_FLOW_FLOW_H

#include "finish/flow/junctions.h"

/*
 * Fails if some edge may be missing, since no claim is safe then. `symbol` names the function, or
 * is NULL. Either way the graph's parts are those found, and the flow must be freed.
 */
bool flow_analyse(struct flow *flow, struct world *world, struct extent function,
                  const char *symbol, struct problem *problem);

/* The only node that leads to a reached one, or NO_NODE. */
uint32_t flow_predecessor(const struct flow *flow, uint32_t node);

/* From here up, sites name no opaque value of the flow's. */
uint32_t flow_unused_site(const struct flow *flow);

/*
 * The state a little before a node: up to `distance` instructions back along the only path to it.
 * Returns the node at which that state holds.
 */
uint32_t flow_state_leading_to(const struct flow *flow, uint32_t node, unsigned distance,
                               struct state *state);

void flow_free(struct flow *flow);

#endif
