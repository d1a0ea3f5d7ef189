/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "support/interned.h"

#include <libiberty/hashtab.h>
#include <libiberty/libiberty.h>
#include <string.h>

#include "support/vector.h"

struct entry {
    const struct interned *set;
    size_t index;
};

static const void *item_of(const struct entry *entry)
{
    return (const char *)entry->set->items + entry->index * entry->set->item_size;
}

static hashval_t hash_entry(const void *pointer)
{
    const struct entry *entry = pointer;

    return iterative_hash(item_of(entry), entry->set->item_size, 0);
}

static int same_item(const void *left, const void *right)
{
    const struct entry *entry = left;

    return memcmp(item_of(left), item_of(right), entry->set->item_size) == 0;
}

size_t interned_index(struct interned *set, const void *item)
{
    struct entry candidate = {set, set->count};

    if (!set->entries)
        set->entries = htab_create(64, hash_entry, same_item, free);
    if (set->count == set->capacity)
        set->items = vector_grow(set->items, &set->capacity, set->item_size);
    memcpy((char *)set->items + set->count * set->item_size, item, set->item_size);

    struct entry **slot = (struct entry **)htab_find_slot(set->entries, &candidate, INSERT);

    if (!*slot) {
        *slot = XDUP(struct entry, &candidate);
        set->count++;
    }
    return (*slot)->index;
}

void interned_free(struct interned *set)
{
    if (set->entries)
        htab_delete(set->entries);
    free(set->items);
    *set = (struct interned){.item_size = set->item_size};
}
