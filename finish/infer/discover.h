/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds the coroutines that GCC and clang have made, by the names of their clones. */
#ifndef FINISH_INFER_DISCOVER_H
#define FINISH_INFER_DISCOVER_H

#include "finish/linked-image.h"
#include "finish/model.h"

void discover_coroutines(const struct image *image, struct model *model);

#endif
