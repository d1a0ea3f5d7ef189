/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The layout of a coroutine's frame, read with what the model knows of its registers. */
#ifndef FINISH_COROUTINE_FRAME_H
#define FINISH_COROUTINE_FRAME_H

#include "binary/frame-layout.h"
#include "binary/image.h"
#include "finish/model.h"

/* False if the coroutine was not built with -g. */
bool frame_layout_find(const struct image *image, struct types *types,
                       const struct coroutine *coroutine, struct frame_layout *frame);

#endif
