/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Turns what is known at each instruction into as few spans as it can. */
#ifndef FINISH_INFER_BODY_SPANS_H
#define FINISH_INFER_BODY_SPANS_H

#include "finish/infer/body/phases.h"

void spans_from_graph(const struct graph *graph, const struct node_phase *phases,
                      struct coroutine *coroutine);

/* For code that could not be analysed: it runs, and its frame is where directives say, if they do.
 */
void spans_from_directives(struct coroutine *coroutine);

#endif
