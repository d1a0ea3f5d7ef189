/* SPDX-License-Identifier: MIT */
/*
 * This process's modules, and how to tell one from its successor.
 *
 * After dlclose, the next library may get the same address and the same link_map. So a module that
 * can be unloaded keeps its cache labels only while its build ID is found where it was, which every
 * walk checks on entering it.
 */
#include "libsframe-coro/linux/loader.h"
#include "libsframe-coro/memory/self.h"
#include "libsframe-coro/memory/seqlock.h"

enum {
    IDENTITY_BITS = 8,
    IDENTITY_COUNT = 1 << IDENTITY_BITS,
    IDENTITY_WAYS = 4,
};

struct identity {
    struct cache_view view;
    uint64_t build_id_offset;
    uint64_t build_id; /* its first word */
};

static struct slot {
    seqlock lock;
    struct identity identity;
} slots[IDENTITY_COUNT];

static bool open_image(const struct loaded_object *object, struct loaded_image *image)
{
    *image = (struct loaded_image){object->headers, object->header_count, object->bias, NULL, 0};
    /* The headers are in the first segment, which has at least one page. */
    return image->headers ||
           sfc_image_find_headers(image, (const void *)object->start, SMALLEST_PAGE);
}

bool sfc_self_find_image(uint64_t address, struct loaded_image *image)
{
    struct loaded_object object;

    return sfc_loader_find(address, &object) && open_image(&object, image);
}

/* Where the build ID is, from the module's start; or 0. */
static uint64_t find_build_id(const struct loaded_object *object)
{
    struct loaded_image image;
    struct module_notes notes;

    if (!open_image(object, &image))
        return 0;
    sfc_image_notes(&image, &notes);
    return notes.build_id_size >= WORD_SIZE ? (uint64_t)notes.build_id - object->start : 0;
}

/* The size counts too, since it covers the tables and the build ID does not. */
static bool is_same(const struct identity *known, const struct loaded_object *object)
{
    if (known->view.start != object->start || known->view.size != object->end - object->start)
        return false;
    /* Beyond the first page, another module might have nothing mapped at that place. */
    if (known->build_id_offset > SMALLEST_PAGE - WORD_SIZE &&
        known->build_id_offset != find_build_id(object))
        return false;
    return load_word(object->start + known->build_id_offset) == known->build_id;
}

static bool recognize(const struct loaded_object *object, unsigned first, struct cache_view *view)
{
    for (unsigned way = 0; way < IDENTITY_WAYS; way++) {
        struct slot *slot = &slots[first ^ way];
        struct identity known;

        if (seqlock_load(&slot->lock, &known, &slot->identity, sizeof known) &&
            is_same(&known, object)) {
            *view = known.view;
            return true;
        }
    }
    return false;
}

OWN_FRAME static bool add_identity(const struct loaded_object *object, unsigned first,
                                   struct cache_view *view)
{
    struct identity identity = {.build_id_offset = find_build_id(object)};
    struct slot *least_written = &slots[first];

    if (identity.build_id_offset == 0)
        return false;
    identity.build_id = load_word(object->start + identity.build_id_offset);
    identity.view = sfc_cache_new_view(object->start, object->end);
    if (identity.view.size == 0)
        return false;
    for (unsigned way = 1; way < IDENTITY_WAYS; way++) {
        if (seqlock_count(&slots[first ^ way].lock) < seqlock_count(&least_written->lock))
            least_written = &slots[first ^ way];
    }
    seqlock_store(&least_written->lock, &least_written->identity, &identity, sizeof identity);
    *view = identity.view;
    return true;
}

bool sfc_self_cache_view(uint64_t address, struct cache_view *view)
{
    struct loaded_object object;

    if (!sfc_loader_find(address, &object))
        return false;
    if (!sfc_loader_is_permanent(&object)) {
        unsigned first = hash_bits(object.start, IDENTITY_BITS);

        return recognize(&object, first, view) || add_identity(&object, first, view);
    }
    *view = CACHE_PERMANENT_VIEW;
    return cache_view_holds(view, address);
}
