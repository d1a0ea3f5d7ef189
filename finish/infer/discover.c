/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/infer/discover.h"

#include <string.h>

static void add_coroutine(const struct image *image, struct model *model,
                          const struct clones *clones)
{
    const struct symbol *symbol = clones->body;
    const struct function *function = image_function_containing(image, symbol->address);
    struct extent extent = {symbol->address, symbol->address + symbol->size};
    struct stem stem;
    size_t available;

    /* Other languages put dots in names too, but Go's code has no FDE and no mangled name. */
    if (function && function->start == symbol->address)
        extent.end = function->end;
    else if (strncmp(symbol->name, "_Z", 2) != 0)
        return;
    if (!image_bytes_at(image, extent.start, &available) || extent.end <= extent.start ||
        extent.end - extent.start > available)
        return;
    /* Identical code folding gives one body several names. */
    if (model->coroutines.count > 0 &&
        VECTOR_LAST(&model->coroutines)->parts.items[0].end > extent.start)
        return;

    struct coroutine coroutine = coroutine_new(extent, symbol->name);

    coroutine.compiler = compiler_of_body(symbol->name, &stem);
    coroutine.destroy = clones->destroy;
    coroutine.ramp = clones->ramp;
    VECTOR_PUSH(&model->coroutines, coroutine);
}

void discover_coroutines(const struct image *image, struct model *model)
{
    VECTOR_FOR_EACH (clones, &image->clones)
        add_coroutine(image, model, clones);
    if (!image->has_symbol_table) {
        model_remark(model, REMARK_GAP,
                     "no symbol table, so no coroutine can be found: finish the file before "
                     "stripping it, or install its debug file");
    }
}
