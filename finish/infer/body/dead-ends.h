/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Code that can only end the process, where compilers let go of the frame's address. */
#ifndef FINISH_INFER_BODY_DEAD_ENDS_H
#define FINISH_INFER_BODY_DEAD_ENDS_H

#include "finish/infer/body/phases.h"

/* Sets `search_indexes` in the phases of such code, wherever a search for the frame is sound. */
void dead_ends_mark(const struct graph *graph, const struct dispatch *dispatch,
                    struct node_phase *phases);

#endif
