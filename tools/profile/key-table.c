/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A hash table that finds a key, beside a vector that keeps the keys in order. */
#include "tools/profile/key-table.h"

#include <libiberty/hashtab.h>
#include <libiberty/libiberty.h>
#include <string.h>

struct key {
    void *bytes;
    size_t size;
    size_t number;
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

size_t key_table_add(struct key_table *table, const void *bytes, size_t size)
{
    struct key key = {.bytes = (void *)bytes, .size = size, .number = table->keys.count};

    if (!table->index)
        table->index = htab_create_alloc(0, hash_key, keys_are_equal, NULL, xcalloc, free);

    struct key **entry = (struct key **)htab_find_slot(table->index, &key, INSERT);
    if (!*entry) {
        key.bytes = xmemdup(bytes, size, size);
        *entry = XDUP(struct key, &key);
        VECTOR_PUSH(&table->keys, *entry);
    }
    return (*entry)->number;
}

size_t key_table_add_text(struct key_table *table, const char *text)
{
    return key_table_add(table, text, strlen(text) + 1);
}

bool key_table_has(const struct key_table *table, const void *bytes, size_t size)
{
    struct key key = {.bytes = (void *)bytes, .size = size};

    return table->index && htab_find(table->index, &key);
}

const void *key_table_key(const struct key_table *table, size_t number, size_t *size)
{
    const struct key *key = table->keys.items[number];

    if (size)
        *size = key->size;
    return key->bytes;
}

size_t key_table_count(const struct key_table *table)
{
    return table->keys.count;
}

void key_table_free(struct key_table *table)
{
    VECTOR_FOR_EACH (key, &table->keys) {
        free((*key)->bytes);
        free(*key);
    }
    VECTOR_FREE(&table->keys);
    if (table->index)
        htab_delete(table->index);
    table->index = NULL;
}
