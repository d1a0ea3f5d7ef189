/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A compiler splits a coroutine into clones whose symbols share a stem. Static coroutines of
 * different files share a stem too; the nearest clone is theirs.
 */
#include "binary/clones.h"

#include <string.h>

#include "binary/lowering.h"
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

static void find_relatives(struct image *image, struct interned *families)
{
    VECTOR_FOR_EACH (symbol, &image->symbols) {
        if (symbol->type == STT_FUNC)
            join_family(families, symbol);
    }
    VECTOR_FOR_EACH (clones, &image->clones) {
        struct stem stem;

        compiler_of_body(clones->body->name, &stem);

        const struct family *family = interned_find_record(families, stem.text, stem.length);

        clones->destroy =
            nearest(family->destroyers.items, family->destroyers.count, clones->resume);
        clones->ramp = nearest(family->ramps.items, family->ramps.count, clones->resume);
    }
}

void image_read_clones(struct image *image)
{
    struct interned families = {.clear_record = clear_family};

    VECTOR_FOR_EACH (symbol, &image->symbols) {
        struct stem stem;

        if (symbol->type == STT_FUNC && compiler_of_body(symbol->name, &stem) != COMPILER_NONE) {
            interned_record(&families, stem.text, stem.length, sizeof(struct family));
            VECTOR_PUSH(&image->clones, (struct clones){.resume = symbol->address, .body = symbol});
        }
    }
    if (image->clones.count > 0)
        find_relatives(image, &families);
    interned_free(&families);
}

uint64_t image_ramp_of(const struct image *image, uint64_t resume)
{
    const struct clones *clones = VECTOR_FLOOR(&image->clones, resume);

    return clones && clones->resume == resume ? clones->ramp : 0;
}
