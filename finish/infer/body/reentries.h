/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Where a coroutine runs on after an await_suspend that has declined to suspend. */
#ifndef FINISH_INFER_BODY_REENTRIES_H
#define FINISH_INFER_BODY_REENTRIES_H

#include "finish/infer/body/phases.h"

void reentries_find(const struct graph *graph, const struct node_phase *phases,
                    struct coroutine *coroutine);

#endif
