/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds the inlined copy of a function that SFRAME_CORO_ANCHOR() marks. */
#ifndef FINISH_INFER_MARKED_SCOPE_H
#define FINISH_INFER_MARKED_SCOPE_H

#include "finish/linked-image.h"
#include "finish/model.h"

/*
 * Makes anchors of the code of the source function whose mark, on `line`, was compiled to
 * `address`. False if DWARF does not say which function that is.
 */
bool add_marked_scope(const struct image *image, uint64_t address, int line, struct model *model);

#endif
