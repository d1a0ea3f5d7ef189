/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Follows a description's path through the program's types, collecting the steps of a link. */
#ifndef FINISH_DESCRIBE_LVALUE_H
#define FINISH_DESCRIBE_LVALUE_H

#include "finish/describe/resolver.h"

/* What a path denotes: a value of `type`, at `offset` from the pointer that the steps of `link`
 * produce. */
struct lvalue {
    struct link link;
    int64_t offset;
    struct type type;
    uint32_t cleared_bits; /* to be dropped from the value when it is loaded */
    /* Two exceptions, which last until the first load. */
    const struct frame_variable *variable; /* `offset` is within this variable of a frame */
    bool is_loaded;                        /* the link starts with the value, not its address */
};

#define LVALUE_OF(its_type) ((struct lvalue){.link = EMPTY_LINK, .type = (its_type)})

/* What the first name of a path means: a member of `self`, unless `look_up` decides. */
struct path_scope {
    struct lvalue self;
    bool (*look_up)(struct resolver *resolver, const struct path_scope *scope,
                    const struct path_step *first, struct lvalue *lvalue);
    void *context;
};

/* Each of these records a mismatch when it fails. */
bool lvalue_of_path(struct resolver *resolver, const struct path_scope *scope,
                    const struct path *path, struct lvalue *lvalue);
bool lvalue_enter_member(struct resolver *resolver, struct lvalue *lvalue, const char *name);

/* Through a pointer or reference, a smart pointer, or a handle to its promise. */
bool lvalue_dereference(struct resolver *resolver, struct lvalue *lvalue);

/* These end a link: its result becomes the word at the lvalue, or the lvalue's address. */
bool lvalue_load(struct resolver *resolver, struct lvalue *lvalue);
bool lvalue_take_address(struct resolver *resolver, struct lvalue *lvalue);

/* The offset of `size` bytes at the lvalue from the link's result. */
bool lvalue_offset(struct resolver *resolver, const struct lvalue *lvalue, uint64_t size,
                   int32_t *offset);

/* If the lvalue is a smart pointer, an atomic or the like, moves it to the pointer inside. */
bool lvalue_unwrap(struct resolver *resolver, struct lvalue *lvalue);

#endif
