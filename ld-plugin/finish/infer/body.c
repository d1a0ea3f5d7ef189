/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ld-plugin/finish/infer/body.h"

void analyse_bodies(const struct image *image, struct model *model)
{
    (void)image;
    VECTOR_FOR_EACH (coroutine, &model->coroutines) {
        VECTOR_FOR_EACH (part, &coroutine->parts)
            VECTOR_PUSH(&coroutine->spans,
                        (struct span){part->start, part->end, .phase = CORO_PHASE_RUNNING});
    }
}
