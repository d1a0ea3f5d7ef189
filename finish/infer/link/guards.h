/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Turns the branches on the way to a wake into tests that a reader can make. */
#ifndef FINISH_INFER_LINK_GUARDS_H
#define FINISH_INFER_LINK_GUARDS_H

#include "finish/evidence.h"
#include "finish/flow/history.h"

/* Sets the guards and the floor. `ending` lists all that happens around the event. */
void guards_find(struct world *world, struct history *history, const event_list *ending,
                 const struct event *event, struct wake *wake);

/* Keeps only those that `other` has too. */
void guards_intersect(struct wake *wake, const struct wake *other);

bool guard_passes(const struct wake_guard *guard, uint64_t value);

#endif
