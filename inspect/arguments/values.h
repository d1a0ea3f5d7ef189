/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A value in a program's memory, as short text and as JSON. */
#ifndef INSPECT_ARGUMENTS_VALUES_H
#define INSPECT_ARGUMENTS_VALUES_H

#include "binary/frame-layout.h"
#include "inspect/program.h"
#include "support/json-values.h"

struct value_reader {
    struct program *program;
    struct types *types;
};

/* `offset` bytes into the object at `address`, or into a variable of the frame that is there. */
struct place {
    uint64_t address;
    const struct frame_variable *variable; /* or NULL */
    uint64_t offset;
};

/* It owns both. A `text` of NULL means that there is nothing to show. */
struct shown_value {
    char *text;
    json_object *json;
    bool is_opaque; /* it shows addresses at most */
};

/* Always has a text. */
struct shown_value show_parameter(const struct value_reader *reader, Dwarf_Die *parameter,
                                  struct place place);

/* Moves `member` into `object`, whose text is a list such as `id=7, path="/"`. */
void add_shown_member(struct shown_value *object, const char *name, struct shown_value member);

/* For strings.c. Fails where the optimiser has not kept these bytes, or they are unreadable. */
bool read_place(const struct value_reader *reader, struct place place, void *bytes, size_t size);

/* A string of the standard library, or a view of one. False if the class is none. */
bool show_string_class(const struct value_reader *reader, const struct type *type,
                       struct place place, struct shown_value *shown);

/* Up to the first NUL. */
struct shown_value show_c_string(const struct value_reader *reader, uint64_t address);

#endif
