/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Where control goes from an instruction: jumps, tables, calls, landing pads and cold parts. */
#ifndef FINISH_FLOW_EDGES_H
#define FINISH_FLOW_EDGES_H

#include "finish/flow/junctions.h"

/*
 * Follows each edge of an instruction whose operations `state` has been through. Returns whether
 * the walk goes on with the next instruction, which it does unless that is a junction.
 */
bool edges_follow(struct pass *pass, uint32_t current, struct state *state);

/* Looks for a jump to a cold part that is not in the graph yet. A walk to it would be wasted. */
bool edges_find_new_part(struct pass *pass);

#endif
