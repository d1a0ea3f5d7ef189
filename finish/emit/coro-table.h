/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Lays the model out as a .sframe_coro table. Its bytes do not depend on where it is placed. */
#ifndef FINISH_EMIT_CORO_TABLE_H
#define FINISH_EMIT_CORO_TABLE_H

#include "finish/linked-image.h"
#include "finish/model.h"

/* Returns the table, to be freed, or NULL if the image is past the format's limits. */
uint8_t *emit_coro_table(const struct image *image, const struct model *model, size_t *size,
                         struct problem *problem);

#endif
