/* SPDX-License-Identifier: GPL-3.0-or-later */
/* C++ types as DWARF has them, reduced to what it takes to find a member's bytes. */
#ifndef BINARY_TYPES_H
#define BINARY_TYPES_H

#include "binary/lowering.h"
#include "binary/scopes.h"

struct types {
    struct scopes *scopes;
    htab_t layouts;
};

/* A type without typedefs and qualifiers: `stars` pointers or references to `die`. */
struct type {
    Dwarf_Die die; /* its `addr` is null for void */
    unsigned stars;
};

struct member {
    const char *name;
    struct type type;
    uint64_t offset;
    bool is_bit_field;
    bool is_in_union;
};

struct base {
    Dwarf_Die die;
    uint64_t offset;
};

/* A class with its bases and anonymous members flattened out. Virtual bases are left out. */
struct layout {
    Dwarf_Die key;
    bool is_complete;              /* false: it or a base is only declared, in every unit */
    bool is_promise;               /* it has the methods of one */
    bool is_task;                  /* it names a promise_type, or can be awaited */
    VECTOR(struct base) bases;     /* the class itself comes first */
    VECTOR(struct member) members; /* its own come first, and so hide those of its bases */
};

struct types types_new(Dwarf *dwarf);
void types_free(struct types *types);

/* The type of a variable or member, and the type that an entry itself stands for. */
struct type type_of(Dwarf_Die *die);
struct type type_from(Dwarf_Die *die);

bool type_is_void(const struct type *type);
bool type_has_tag(const struct type *type, int tag);
bool type_is_class(const struct type *type);
bool type_is_instance_of(const struct type *type, const char *template_name);
bool type_is_handle(const struct type *type); /* a coroutine_handle */

/* The qualified name of its `die`, without the stars. */
const char *type_name(struct types *types, const struct type *type);
bool type_size(struct types *types, const struct type *type, uint64_t *size);
bool type_first_argument(struct types *types, const struct type *type, struct type *argument);
/* How many arguments are in the parameter pack of a class; 0 if the debug information has none. */
size_t type_pack_size(struct types *types, const struct type *type);

/* Never NULL, and lives as long as `types`. What is not a class has no members. */
const struct layout *type_layout(struct types *types, const struct type *type);
const struct member *layout_member(const struct layout *layout, const char *name);
const struct base *layout_base(struct types *types, const struct layout *layout, const char *name);

enum {
    DEEPEST_MEMBER = 9
};

/* A member of a class, or of one of its members. */
struct nested_member {
    const struct member *member;
    const struct nested_member *outer; /* or NULL */
    uint64_t offset;                   /* in the outermost class */
    int depth;                         /* from 1 to DEEPEST_MEMBER */
};

/* Returns whether to go on into the members of this member. */
typedef bool member_visitor(void *context, const struct nested_member *nested);

/* Visits each member before its own members. False if there were more than `limit`. */
bool type_walk_members(struct types *types, const struct type *type, int limit,
                       member_visitor *visit, void *context);

/* Where a promise of this type lies in a coroutine frame. */
uint64_t type_promise_offset(struct types *types, const struct type *promise);

#endif
