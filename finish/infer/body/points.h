/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Lists a compiled coroutine's suspend points, and gives each a PC on the line of its co_await. */
#ifndef FINISH_INFER_BODY_POINTS_H
#define FINISH_INFER_BODY_POINTS_H

#include "finish/flow/flow.h"
#include "finish/infer/body/phases.h"

/* Adds to the points that directives have stated. */
void points_find(const struct flow *flow, const struct dispatch *dispatch,
                 const struct node_phase *phases, struct coroutine *coroutine);

#endif
