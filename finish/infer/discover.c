/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A compiler splits a coroutine into clones whose symbols share a stem. Static coroutines of
 * different files share a stem too; the nearest clone is theirs.
 */
#include "finish/infer/discover.h"

#include <string.h>

#include "support/interned.h"

/* The functions that have one stem, sorted by address. */
struct family {
    VECTOR(uint64_t) destroyers;
    VECTOR(uint64_t) ramps;
};

static void clear_family(void *record)
{
    struct family *family = record;

    VECTOR_FREE(&family->destroyers);
    VECTOR_FREE(&family->ramps);
}

static void join_family(struct interned *families, const struct symbol *symbol)
{
    struct stem stem = {symbol->name, strlen(symbol->name)};
    bool destroys = is_destroy_name(symbol->name, &stem);
    struct family *family = interned_find_record(families, stem.text, stem.length);

    if (family && destroys)
        VECTOR_PUSH(&family->destroyers, symbol->address);
    else if (family)
        VECTOR_PUSH(&family->ramps, symbol->address);
}

static uint64_t nearest(const uint64_t *addresses, size_t count, uint64_t wanted)
{
    if (count == 0)
        return 0;

    const uint64_t *below = vector_floor(addresses, count, sizeof *addresses, wanted);

    if (!below)
        return addresses[0];
    if (below == &addresses[count - 1] || wanted - below[0] < below[1] - wanted)
        return below[0];
    return below[1];
}

static void add_coroutine(const struct image *image, struct model *model,
                          const struct symbol *symbol, enum compiler compiler, struct stem stem)
{
    const struct function *function = image_function_containing(image, symbol->address);
    struct extent extent = {symbol->address, symbol->address + symbol->size};
    size_t available;

    /* Other languages put dots in names too, but Go's code has no FDE and no mangled name. */
    if (function && function->start == symbol->address)
        extent.end = function->end;
    else if (strncmp(stem.text, "_Z", 2) != 0)
        return;
    if (!image_bytes_at(image, extent.start, &available) || extent.end <= extent.start ||
        extent.end - extent.start > available)
        return;
    /* Identical code folding gives one body several names. */
    if (model->coroutines.count > 0 &&
        VECTOR_LAST(&model->coroutines)->parts.items[0].end > extent.start)
        return;

    struct coroutine coroutine = coroutine_new(extent, symbol->name);

    coroutine.compiler = compiler;
    VECTOR_PUSH(&model->coroutines, coroutine);
}

static void find_relatives(const struct image *image, struct model *model,
                           struct interned *families)
{
    VECTOR_FOR_EACH (symbol, &image->symbols) {
        if (symbol->type == STT_FUNC)
            join_family(families, symbol);
    }
    VECTOR_FOR_EACH (coroutine, &model->coroutines) {
        struct stem stem;

        compiler_of_body(coroutine->symbol, &stem);

        const struct family *family = interned_find_record(families, stem.text, stem.length);

        coroutine->destroy =
            nearest(family->destroyers.items, family->destroyers.count, coroutine->resume);
        coroutine->ramp = nearest(family->ramps.items, family->ramps.count, coroutine->resume);
    }
}

void discover_coroutines(const struct image *image, struct model *model)
{
    struct interned families = {.clear_record = clear_family};

    VECTOR_FOR_EACH (symbol, &image->symbols) {
        struct stem stem;
        enum compiler compiler = compiler_of_body(symbol->name, &stem);

        if (compiler != COMPILER_NONE && symbol->type == STT_FUNC) {
            interned_record(&families, stem.text, stem.length, sizeof(struct family));
            add_coroutine(image, model, symbol, compiler, stem);
        }
    }
    if (model->coroutines.count > 0)
        find_relatives(image, model, &families);
    interned_free(&families);
    if (!image->has_symbol_table) {
        model_remark(model, REMARK_GAP,
                     "no symbol table, so no coroutine can be found: finish the file before "
                     "stripping it, or install its debug file");
    }
}
