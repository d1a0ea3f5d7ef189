/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The finisher: analyses a linked image, and writes it again with .sframe and .sframe_coro. */
#ifndef FINISH_FINISH_H
#define FINISH_FINISH_H

#include "finish/image/image.h"
#include "finish/model.h"

struct finish_options {
    VECTOR(const char *) anchor_patterns;
    const struct descriptions *descriptions; /* the shipped ones and the user's, or NULL */
};

/*
 * Runs every stage of the analysis. What cannot be analysed becomes a remark; the one failure is
 * a user's description that does not fit the program. The model borrows names from the image.
 */
bool finish_analyse(const struct image *image, const struct finish_options *options,
                    struct model *model, struct problem *problem);

#endif
