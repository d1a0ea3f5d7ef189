/* SPDX-License-Identifier: GPL-3.0-or-later */
/* An array of distinct items of one size, compared byte by byte: they must have no padding. */
#ifndef SUPPORT_INTERNED_H
#define SUPPORT_INTERNED_H

#include <stddef.h>
#include <stdint.h>

/* Made with an initializer that sets item_size. It must not move once it is in use. */
struct interned {
    size_t item_size;
    void *items;
    size_t count;
    size_t capacity;
    struct htab *entries;
};

/* The index of the item, which is appended if it is new. */
size_t interned_index(struct interned *set, const void *item);
void interned_free(struct interned *set);

#endif
