/* SPDX-License-Identifier: MIT */
/*
 * This process's modules, and how to tell one from its successor.
 *
 * After dlclose, the next library may get the same address and the same link_map. So a module that
 * can be unloaded keeps its cache tags only while its build ID is found where it was, which every
 * walk checks on entering it.
 */
#include "libsframe-coro/core/self.h"
#include "libsframe-coro/core/seqlock.h"
#include "libsframe-coro/linux/loader.h"

enum {
    IDENTITY_BITS = 8,
    IDENTITY_COUNT = 1 << IDENTITY_BITS,
    IDENTITY_WAYS = 4,
    BUILD_ID_WORDS = 2,
};

struct identity {
    struct cache_view view;
    uint64_t build_id[BUILD_ID_WORDS];
    uint64_t table_size; /* the build ID does not cover the tables */
};

static struct {
    seqlock lock;
    struct identity identity;
} identities[IDENTITY_COUNT];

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

static bool identify(const struct loaded_object *object, struct identity *identity)
{
    struct loaded_image image;
    struct module_notes notes;

    if (!open_image(object, &image))
        return false;
    sfc_image_notes(&image, &notes);
    *identity = (struct identity){
        .view = {.start = object->start, .size = object->end - object->start},
        .table_size = notes.coro.table_size,
    };

    struct bytes build_id = bytes_over(notes.build_id, notes.build_id_size, 0);

    for (unsigned word = 0; word < BUILD_ID_WORDS; word++)
        identity->build_id[word] = bytes_u64(&build_id);
    return notes.build_id_size >= sizeof(uint64_t);
}

static bool is_same(const struct identity *left, const struct identity *right)
{
    return left->view.start == right->view.start && left->view.size == right->view.size &&
           left->build_id[0] == right->build_id[0] && left->build_id[1] == right->build_id[1] &&
           left->table_size == right->table_size;
}

static bool find_unloadable_view(const struct loaded_object *object, struct cache_view *view)
{
    unsigned first = hash_bits(object->start, IDENTITY_BITS);
    unsigned victim = first;
    struct identity identity;
    struct identity known;

    if (!identify(object, &identity))
        return false;
    for (unsigned way = 0; way < IDENTITY_WAYS; way++) {
        unsigned slot = first ^ way;

        if (seqlock_load(&identities[slot].lock, &known, &identities[slot].identity,
                         sizeof known) &&
            is_same(&known, &identity)) {
            *view = known.view;
            return true;
        }
        if (seqlock_count(&identities[slot].lock) < seqlock_count(&identities[victim].lock))
            victim = slot;
    }
    identity.view = sfc_cache_new_view(object->start, object->end);
    if (identity.view.size == 0)
        return false;
    seqlock_store(&identities[victim].lock, &identities[victim].identity, &identity,
                  sizeof identity);
    *view = identity.view;
    return true;
}

bool sfc_self_cache_view(uint64_t address, struct cache_view *view)
{
    struct loaded_object object;

    if (!sfc_loader_find(address, &object))
        return false;
    if (!sfc_loader_is_permanent(&object))
        return find_unloadable_view(&object, view);
    *view = CACHE_PERMANENT_VIEW;
    return cache_view_holds(view, address);
}
