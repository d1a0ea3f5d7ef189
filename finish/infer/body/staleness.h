/* SPDX-License-Identifier: GPL-3.0-or-later */
/* How a reader can tell that a frame has been resumed, or replaced, while await_suspend runs. */
#ifndef FINISH_INFER_BODY_STALENESS_H
#define FINISH_INFER_BODY_STALENESS_H

#include "finish/infer/body/phases.h"
#include "finish/infer/body/resumers.h"

/* Adds the marks of a body, and of those functions under it that have none yet. */
void staleness_mark(const struct graph *graph, const struct dispatch *dispatch,
                    const struct node_phase *phases, struct resumers *resumers, mark_list *marks);

#endif
