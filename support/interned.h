/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Numbers distinct byte strings 0, 1, 2... in the order in which they are first seen. */
#ifndef SUPPORT_INTERNED_H
#define SUPPORT_INTERNED_H

#include <stdbool.h>
#include <stddef.h>

#include "support/vector.h"

/* A zeroed set is empty. */
struct interned {
    struct htab *index;
    struct obstack *room; /* for the keys and the records */
    VECTOR(struct key *) keys;
    void (*clear_record)(void *record); /* frees what a record owns, or is NULL */
};

/* The key's number, which is the former count if it is new. A struct must have no padding. */
size_t interned_index(struct interned *set, const void *bytes, size_t size);
size_t interned_text_index(struct interned *set, const char *text);
bool interned_has(const struct interned *set, const void *bytes, size_t size);

/* Each key can have a record, which starts zeroed and never moves. This adds both if need be. */
void *interned_record(struct interned *set, const void *bytes, size_t size, size_t record_size);
/* NULL if the key is not there. */
void *interned_find_record(const struct interned *set, const void *bytes, size_t size);

/* The set's own copy, aligned to 8, which never moves. `size` may be NULL. */
const void *interned_at(const struct interned *set, size_t number, size_t *size);
size_t interned_count(const struct interned *set);
void interned_free(struct interned *set);

#endif
