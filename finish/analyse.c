/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The stages of the analysis, in order. Each reads the image and adds to the model. */
#include "finish/analyse.h"

#include "binary/read-failure.h"
#include "finish/describe/describe.h"
#include "finish/infer/body/body.h"
#include "finish/infer/directives.h"
#include "finish/infer/discover.h"
#include "finish/infer/inlined-calls.h"
#include "finish/infer/link/links.h"
#include "support/parallel.h"

/* The stages that read the DWARF of every coroutine. A thread reads a line table once for both. */
static void read_code(const struct image *image, struct model *model)
{
    struct image views[MAX_THREADS] = {*image};

    for (size_t i = 1; i < MAX_THREADS; i++)
        views[i] = image_view_open(image);
    analyse_bodies(views, model);
    find_inlined_calls(views, model);
    for (size_t i = 1; i < MAX_THREADS; i++)
        image_view_close(&views[i]);
}

/* Where there is such a failure, it is the cause of any other warning. */
static void warn_of_read_failure(struct model *model)
{
    char *warning = read_failure_take();

    if (!warning)
        return;
    free(model->warning);
    model->warning = warning;
    model_remark(model, REMARK_GAP, "%s", warning);
}

void analyse_code(const struct image *image, struct model *model)
{
    *model = (struct model){0};
    discover_coroutines(image, model);
    apply_directives(image, model);
    read_code(image, model);
}

bool analyse_image(const struct image *image, const struct descriptions *descriptions,
                   const word_list *anchor_patterns, struct model *model, struct problem *problem)
{
    analyse_code(image, model);

    struct types types = types_new(image->dwarf);
    bool is_described =
        describe_image(image, &types, descriptions, anchor_patterns, model, problem);

    infer_links(image, &types, model);
    describe_unresolved(image, &types, descriptions, model);
    types_free(&types);
    warn_of_read_failure(model);
    return is_described;
}
