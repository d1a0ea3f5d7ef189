/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Reads from a history whom some code wakes: the end of a link at which it is read. */
#ifndef FINISH_INFER_LINK_WAKES_H
#define FINISH_INFER_LINK_WAKES_H

#include "finish/evidence.h"
#include "finish/flow/history.h"

/* Adds what the events of one stage show. Any stage but STAGE_FINISHED is taken for a yield. */
void wakes_find(struct world *world, struct history *history, uint32_t stage,
                struct ending *ending);

#endif
