/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A hash table that finds a key, beside a vector that keeps the keys in order. */
#include "support/interned.h"

#include <libiberty/hashtab.h>
#include <libiberty/libiberty.h>
#include <obstack.h>
#include <string.h>

#define obstack_chunk_alloc xmalloc
#define obstack_chunk_free free

enum {
    FIRST_CAPACITY = 64
};

struct key {
    const void *bytes;
    size_t size;
    size_t number;
    void *record;
    hashval_t hash;
};

static uint64_t mix(uint64_t hash, uint64_t word)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;

    hash = (hash ^ word) * golden_ratio;
    return hash ^ hash >> 32;
}

/* By words: libiberty's hash goes by bytes, and keys are most of what the finisher looks up. */
static struct key key_of(const void *bytes, size_t size)
{
    const uint8_t *next = bytes;
    uint64_t hash = size;
    uint64_t word;
    size_t left = size;

    for (; left >= sizeof word; left -= sizeof word, next += sizeof word) {
        memcpy(&word, next, sizeof word);
        hash = mix(hash, word);
    }
    for (word = 0; left > 0; left--)
        word = word << 8 | *next++;
    return (struct key){.bytes = bytes, .size = size, .hash = mix(hash, word)};
}

static hashval_t hash_key(const void *entry)
{
    return ((const struct key *)entry)->hash;
}

static int keys_are_equal(const void *left_entry, const void *right_entry)
{
    const struct key *left = left_entry;
    const struct key *right = right_entry;

    return left->hash == right->hash && left->size == right->size &&
           memcmp(left->bytes, right->bytes, left->size) == 0;
}

static struct key *find(const struct interned *set, const void *bytes, size_t size)
{
    struct key key = key_of(bytes, size);

    return set->index ? htab_find_with_hash(set->index, &key, key.hash) : NULL;
}

size_t interned_index(struct interned *set, const void *bytes, size_t size)
{
    struct key key = key_of(bytes, size);

    if (!set->index) {
        set->index =
            htab_create_alloc(FIRST_CAPACITY, hash_key, keys_are_equal, NULL, xcalloc, free);
        set->room = XNEW(struct obstack);
        obstack_init(set->room);
    }

    struct key **entry =
        (struct key **)htab_find_slot_with_hash(set->index, &key, key.hash, INSERT);

    if (!*entry) {
        key.number = set->keys.count;
        key.bytes = obstack_copy(set->room, bytes, size);
        *entry = obstack_copy(set->room, &key, sizeof key);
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

    if (!key->record) {
        obstack_blank(set->room, record_size);
        memset(obstack_base(set->room), 0, record_size);
        key->record = obstack_finish(set->room);
    }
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
    }
    VECTOR_FREE(&set->keys);
    if (set->index) {
        htab_delete(set->index);
        obstack_free(set->room, NULL);
        free(set->room);
    }
    set->index = NULL;
    set->room = NULL;
}
