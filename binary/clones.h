/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The functions that a compiler has split each coroutine into, as the symbols tell. */
#ifndef BINARY_CLONES_H
#define BINARY_CLONES_H

#include "binary/image.h"

/* The image must have read its symbols. */
void image_read_clones(struct image *image);

/* The function that makes the frame of the coroutine with this resume function, or 0. */
uint64_t image_ramp_of(const struct image *image, uint64_t resume);

#endif
