/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The stages of the analysis, in order. Each reads the image and adds to the model. */
#include "ld-plugin/finish/finish.h"

#include "ld-plugin/finish/infer/body.h"
#include "ld-plugin/finish/infer/directives.h"
#include "ld-plugin/finish/infer/discover.h"

bool finish_analyse(const struct image *image, const struct finish_options *options,
                    struct model *model, struct problem *problem)
{
    (void)options;
    (void)problem;
    *model = (struct model){0};
    discover_coroutines(image, model);
    apply_directives(image, model);
    analyse_bodies(image, model);
    return true;
}
