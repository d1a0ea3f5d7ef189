/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The stage that chooses a link for each coroutine that no directive or description gave one. */
#ifndef FINISH_INFER_LINK_LINKS_H
#define FINISH_INFER_LINK_LINKS_H

#include "binary/types.h"
#include "finish/linked-image.h"
#include "finish/model.h"

void infer_links(const struct image *image, struct types *types, struct model *model);

#endif
