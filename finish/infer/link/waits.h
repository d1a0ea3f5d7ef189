/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Reads from a history where a suspending coroutine leaves its address: a link's other end. */
#ifndef FINISH_INFER_LINK_WAITS_H
#define FINISH_INFER_LINK_WAITS_H

#include "finish/evidence.h"
#include "finish/flow/history.h"

/*
 * Adds what the events show of the point with this index, if the coroutine stores one. Returns its
 * resume_point.awaited_at.
 */
uint32_t wait_find(const struct world *world, struct history *history, bool has_index,
                   uint32_t index, struct wait *wait);

/* Whether a ramp lets other code know an address in the frame, before it suspends with this index.
 */
bool wait_shares_frame(const struct world *world, struct history *history, uint32_t index);

#endif
