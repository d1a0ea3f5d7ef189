/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Numbers distinct byte strings 0, 1, 2... in the order in which they are first seen. */
#ifndef TOOLS_PROFILE_KEY_TABLE_H
#define TOOLS_PROFILE_KEY_TABLE_H

#include <stdbool.h>
#include <stddef.h>

#include "support/vector.h"

/* A zeroed table is empty. */
struct key_table {
    struct htab *index;
    VECTOR(struct key *) keys;
};

/* The key's number, which is the former count if it is new. A struct must have no padding. */
size_t key_table_add(struct key_table *table, const void *bytes, size_t size);
size_t key_table_add_text(struct key_table *table, const char *text);
bool key_table_has(const struct key_table *table, const void *bytes, size_t size);

/* The table's own copy, which never moves. `size` may be NULL. */
const void *key_table_key(const struct key_table *table, size_t number, size_t *size);
size_t key_table_count(const struct key_table *table);
void key_table_free(struct key_table *table);

#endif
