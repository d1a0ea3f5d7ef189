/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Reads each coroutine's code: its spans, its resume points, and what its final suspend resumes. */
#ifndef FINISH_INFER_BODY_BODY_H
#define FINISH_INFER_BODY_BODY_H

#include "finish/linked-image.h"
#include "finish/model.h"

/* `views` has a view of the image for each thread. */
void analyse_bodies(const struct image *views, struct model *model);

#endif
