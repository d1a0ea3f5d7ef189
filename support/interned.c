/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A hash table that finds a key, beside a vector that keeps the keys in order. */
#include "support/interned.h"

#include <libiberty/hashtab.h>
#include <libiberty/libiberty.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 64
};

struct key {
    void *bytes;
    size_t size;
    size_t number;
    void *record;
};

static hashval_t hash_key(const void *entry)
{
    const struct key *key = entry;

    return iterative_hash(key->bytes, key->size, 0);
}

static int keys_are_equal(const void *left_entry, const void *right_entry)
{
    const struct key *left = left_entry;
    const struct key *right = right_entry;

    return left->size == right->size && memcmp(left->bytes, right->bytes, left->size) == 0;
}

static struct key *find(const struct interned *set, const void *bytes, size_t size)
{
    struct key key = {.bytes = (void *)bytes, .size = size};

    return set->index ? htab_find(set->index, &key) : NULL;
}

size_t interned_index(struct interned *set, const void *bytes, size_t size)
{
    struct key key = {.bytes = (void *)bytes, .size = size, .number = set->keys.count};

    if (!set->index)
        set->index =
            htab_create_alloc(FIRST_CAPACITY, hash_key, keys_are_equal, NULL, xcalloc, free);

    struct key **entry = (struct key **)htab_find_slot(set->index, &key, INSERT);
    if (!*entry) {
        /* The bytes follow their key, in one block. */
        *entry = xmemdup(&key, sizeof key, sizeof key + size);
        (*entry)->bytes = memcpy(*entry + 1, bytes, size);
        VECTOR_PUSH(&set->keys, *entry);
    }
    return (*entry)->number;
}

size_t interned_text_index(struct interned *set, const char *text)
{
    return interned_index(set, text, strlen(text) + 1);
}

void *interned_record(struct interned *set, const void *bytes, size_t size, size_t record_size)
{
    size_t number = interned_index(set, bytes, size);
    struct key *key = set->keys.items[number];

    if (!key->record)
        key->record = xcalloc(1, record_size);
    return key->record;
}

void *interned_find_record(const struct interned *set, const void *bytes, size_t size)
{
    const struct key *key = find(set, bytes, size);

    return key ? key->record : NULL;
}

bool interned_has(const struct interned *set, const void *bytes, size_t size)
{
    return find(set, bytes, size);
}

const void *interned_at(const struct interned *set, size_t number, size_t *size)
{
    const struct key *key = set->keys.items[number];

    if (size)
        *size = key->size;
    return key->bytes;
}

size_t interned_count(const struct interned *set)
{
    return set->keys.count;
}

void interned_free(struct interned *set)
{
    VECTOR_FOR_EACH (key, &set->keys) {
        if ((*key)->record && set->clear_record)
            set->clear_record((*key)->record);
        free((*key)->record);
        free(*key);
    }
    VECTOR_FREE(&set->keys);
    if (set->index)
        htab_delete(set->index);
    set->index = NULL;
}
