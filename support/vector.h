/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Growable arrays. A zeroed vector is empty. Growing one moves its items. */
#ifndef SUPPORT_VECTOR_H
#define SUPPORT_VECTOR_H

#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define VECTOR(type)                                                                               \
    struct {                                                                                       \
        __typeof__(type) *items;                                                                   \
        size_t count;                                                                              \
        size_t capacity;                                                                           \
    }

/* Appends a value; variadic so that the value can be a compound literal. */
#define VECTOR_PUSH(vector, ...)                                                                   \
    do {                                                                                           \
        __typeof__(*(vector)->items) pushed_ = (__VA_ARGS__);                                      \
        if ((vector)->count == (vector)->capacity)                                                 \
            (vector)->items =                                                                      \
                vector_grow((vector)->items, &(vector)->capacity, sizeof *(vector)->items);        \
        (vector)->items[(vector)->count++] = pushed_;                                              \
    } while (0)

/* Makes room for `extra` more items, which the caller may fill in place and then count. */
#define VECTOR_RESERVE(vector, extra)                                                              \
    do {                                                                                           \
        if ((vector)->capacity - (vector)->count < (extra)) {                                      \
            (vector)->capacity = (vector)->capacity / 2 + (vector)->count + (extra);               \
            (vector)->items =                                                                      \
                vector_resize((vector)->items, (vector)->capacity, sizeof *(vector)->items);       \
        }                                                                                          \
    } while (0)

#define VECTOR_LAST(vector) (&(vector)->items[(vector)->count - 1])

/* `item` points at each item in turn. The body must not grow the vector. */
#define VECTOR_FOR_EACH(item, vector)                                                              \
    for (__typeof__(*(vector)->items) *(item) = (vector)->items;                                   \
         (item) && (item) < (vector)->items + (vector)->count; (item)++)

/* Drops the items for which `condition`, an expression in the pointer `item`, is false. */
#define VECTOR_KEEP_IF(item, vector, condition)                                                    \
    do {                                                                                           \
        size_t kept_ = 0;                                                                          \
        VECTOR_FOR_EACH (item, vector) {                                                           \
            if (condition)                                                                         \
                (vector)->items[kept_++] = *(item);                                                \
        }                                                                                          \
        (vector)->count = kept_;                                                                   \
    } while (0)

#define VECTOR_SORT(vector, compare)                                                               \
    do {                                                                                           \
        if ((vector)->count > 1)                                                                   \
            qsort((vector)->items, (vector)->count, sizeof *(vector)->items, compare);             \
    } while (0)

#define VECTOR_FREE(vector)                                                                        \
    do {                                                                                           \
        free((vector)->items);                                                                     \
        (vector)->items = NULL;                                                                    \
        (vector)->count = 0;                                                                       \
        (vector)->capacity = 0;                                                                    \
    } while (0)

/* These two are for items whose first member is a uint64_t key, such as an address. */
#define VECTOR_SORT_BY_KEY(vector) VECTOR_SORT(vector, vector_compare_keys)
/* In a vector sorted by key, the last item whose key is at most `key`, or NULL. */
#define VECTOR_FLOOR(vector, key)                                                                  \
    ((__typeof__(*(vector)->items) *)vector_floor((vector)->items, (vector)->count,                \
                                                  sizeof *(vector)->items, key))

void *vector_grow(void *items, size_t *capacity, size_t item_size) __attribute__((returns_nonnull));
void *vector_resize(void *items, size_t capacity, size_t item_size)
    __attribute__((returns_nonnull));
int vector_compare_keys(const void *left, const void *right);

/* The loop has no branch on a key, which a processor could not predict. */
static inline void *vector_floor(const void *items, size_t count, size_t item_size, uint64_t key)
{
    const char *low = items;

    if (count == 0 || *(const uint64_t *)low > key)
        return NULL;
    for (; count > 1; count -= count / 2) {
        const char *middle = low + count / 2 * item_size;

        low = *(const uint64_t *)middle <= key ? middle : low;
    }
    return (void *)low;
}

#endif
