/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds where a coroutine resumes another from outside its own body. */
#ifndef FINISH_INFER_INLINED_CALLS_H
#define FINISH_INFER_INLINED_CALLS_H

#include "finish/linked-image.h"
#include "finish/model.h"

/* Fills in model->inlined_calls, sorted. `views` has a view of the image for each thread. */
void find_inlined_calls(const struct image *views, struct model *model);

#endif
