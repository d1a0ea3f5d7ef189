/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds the elements of LLVM's symbolizer markup in a line: {{{tag:field:field}}}. */
#ifndef INSPECT_MARKUP_ELEMENT_H
#define INSPECT_MARKUP_ELEMENT_H

#include "inspect/symbols/object-file.h"

enum {
    /* Any further ones are ignored, since later versions of the format may add fields. */
    ELEMENT_FIELDS = 7
};

struct element {
    const char *start; /* in the line */
    const char *end;
    char *fields[ELEMENT_FIELDS]; /* the first is the tag; those that it lacks are empty */
};

/* The first one from `start` to `end`, which may hold any bytes. Free its fields[0]. */
bool element_find(const char *start, const char *end, struct element *element);

/* Each returns false if the field is not of its kind. */
bool field_number(const char *field, uint64_t *number);
bool field_address(const char *field, uint64_t *address);
bool field_build_id(const char *field, struct build_id *id);

/* Undoes the %XX by which the hooks write a colon or a brace. The caller frees it. */
char *field_path(const char *field);

#endif
