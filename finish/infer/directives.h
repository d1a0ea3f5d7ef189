/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Enters into the model what directives state. The stages after this one leave that alone. */
#ifndef FINISH_INFER_DIRECTIVES_H
#define FINISH_INFER_DIRECTIVES_H

#include "finish/linked-image.h"
#include "finish/model.h"

void apply_directives(const struct image *image, struct model *model);

#endif
