/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Runs code to gather the evidence of links. */
#ifndef FINISH_INFER_LINK_GATHER_H
#define FINISH_INFER_LINK_GATHER_H

#include "finish/flow/state.h"
#include "finish/model.h"

/* The coroutine's points and its index must be known. */
void gather_evidence(struct world *world, struct coroutine *coroutine);

/* Replaces its ending with what more steps show, and the last calls before it. */
void gather_ending_again(struct world *world, struct coroutine *coroutine);

/* For a first point that only the ramp reaches, where that was inlined at this address. */
void gather_inlined_ramp(struct world *world, struct coroutine *coroutine, uint64_t address);

/* Whom a function wakes, going from its first argument. Takes the steps from `budget`. */
struct ending gather_callback(struct world *world, uint64_t function, long *budget);

#endif
