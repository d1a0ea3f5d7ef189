/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Makes a standard .sframe from .eh_frame. */
#ifndef FINISH_EMIT_SFRAME_TABLE_H
#define FINISH_EMIT_SFRAME_TABLE_H

#include "finish/linked-image.h"

/* The table for a section at `address`, to be freed; NULL if SFrame can describe no function. */
uint8_t *emit_sframe_table(const struct image *image, unsigned version, uint64_t address,
                           size_t *size);

/* The sh_type that goes with a version. */
uint32_t sframe_section_type(unsigned version);

#endif
