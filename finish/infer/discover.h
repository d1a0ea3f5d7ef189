/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds the coroutines that GCC and clang have made, by the names of their clones. */
#ifndef FINISH_INFER_DISCOVER_H
#define FINISH_INFER_DISCOVER_H

#include "finish/image/image.h"
#include "finish/model.h"

void discover_coroutines(const struct image *image, struct model *model);

/* Whether `symbol` names the function that resumes a coroutine. */
bool is_body_name(const char *symbol);

/* Whether `symbol` names code that the compiler has moved out of a function, as unlikely to run. */
bool is_cold_part_name(const char *symbol);

#endif
