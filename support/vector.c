/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "support/vector.h"

#include <libiberty/libiberty.h>
#include <sys/param.h>

/* The least that a vector starts with. */
enum {
    FIRST_COUNT = 4,
    FIRST_BYTES = 128,
};

void *vector_grow(void *items, size_t *capacity, size_t item_size)
{
    *capacity = *capacity ? *capacity * 2 : MAX(FIRST_COUNT, FIRST_BYTES / item_size);
    return vector_resize(items, *capacity, item_size);
}

void *vector_resize(void *items, size_t capacity, size_t item_size)
{
    return xrealloc(items, capacity * item_size);
}

int vector_compare_keys(const void *left, const void *right)
{
    uint64_t left_key = *(const uint64_t *)left;
    uint64_t right_key = *(const uint64_t *)right;

    return (left_key > right_key) - (left_key < right_key);
}
