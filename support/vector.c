/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "support/vector.h"

#include <libiberty/libiberty.h>

void *vector_grow(void *items, size_t *capacity, size_t item_size)
{
    *capacity = *capacity ? *capacity * 2 : 4;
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

void *vector_floor(const void *items, size_t count, size_t item_size, uint64_t key)
{
    const char *bytes = items;
    size_t low = 0;
    size_t high = count;

    while (low < high) {
        size_t middle = low + (high - low) / 2;

        if (*(const uint64_t *)(bytes + middle * item_size) <= key)
            low = middle + 1;
        else
            high = middle;
    }
    return low ? (void *)(bytes + (low - 1) * item_size) : NULL;
}
