/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Which files can be given tables. */
#ifndef FINISH_SUPPORTED_H
#define FINISH_SUPPORTED_H

#include "finish/linked-image.h"

bool can_have_tables(const struct image *image, struct problem *problem);

#endif
