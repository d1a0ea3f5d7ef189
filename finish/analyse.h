/* SPDX-License-Identifier: GPL-3.0-or-later */
/* From a linked image to the model of its coroutines. */
#ifndef FINISH_ANALYSE_H
#define FINISH_ANALYSE_H

#include "finish/describe/descriptions.h"
#include "finish/linked-image.h"
#include "finish/model.h"
#include "support/process.h"

/* The first stages alone: the coroutines with their points and spans, but no links or anchors. */
void analyse_code(const struct image *image, struct model *model);

/*
 * Runs every stage of the analysis. What cannot be analysed becomes a remark; the one failure is
 * a user's description that does not fit the program. The model borrows names from the image.
 */
bool analyse_image(const struct image *image, const struct descriptions *descriptions,
                   const word_list *anchor_patterns, struct model *model, struct problem *problem);

#endif
