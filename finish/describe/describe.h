/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The stage that fits runtime descriptions and --anchor patterns to the image. */
#ifndef FINISH_DESCRIBE_DESCRIBE_H
#define FINISH_DESCRIBE_DESCRIBE_H

#include "binary/types.h"
#include "finish/describe/descriptions.h"
#include "finish/linked-image.h"
#include "finish/model.h"
#include "support/process.h"

/* Adds links, objects and anchors. Fails only if a description of the user's is wrong. */
bool describe_image(const struct image *image, struct types *types,
                    const struct descriptions *descriptions, const word_list *anchor_patterns,
                    struct model *model, struct problem *problem);

/* Runs after inference, for the descriptions that lack the debug information that they need. */
void describe_unresolved(const struct image *image, struct types *types,
                         const struct descriptions *descriptions, struct model *model);

#endif
