/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Follows a description's path through the program's types, collecting the steps of a link. */
#ifndef FINISH_DESCRIBE_PLACE_H
#define FINISH_DESCRIBE_PLACE_H

#include "finish/describe/resolver.h"

/* A value of `type`, at `offset` from the pointer that the steps of `link` produce. */
struct place {
    struct link link;
    int64_t offset;
    struct type type;
    uint32_t cleared_bits; /* to be dropped from the value when it is loaded */
    /* Two exceptions, which last until the first load. */
    const struct frame_variable *variable; /* `offset` is within this variable of a frame */
    bool is_loaded;                        /* the link starts with the value, not its address */
};

#define PLACE_OF(its_type) ((struct place){.link = EMPTY_LINK, .type = (its_type)})

/* What the first name of a path means: a member of `self`, unless `look_up` decides. */
struct path_scope {
    struct place self;
    bool (*look_up)(struct resolver *resolver, const struct path_scope *scope,
                    const struct path_step *first, struct place *place);
    void *context;
};

/* Each of these records a misfit when it fails. */
bool place_of_path(struct resolver *resolver, const struct path_scope *scope,
                   const struct path *path, struct place *place);
bool place_enter_member(struct resolver *resolver, struct place *place, const char *name);

/* Through a pointer or reference, a smart pointer, or a handle to its promise. */
bool place_dereference(struct resolver *resolver, struct place *place);

/* These end a link: its result becomes the word at the place, or the place's address. */
bool place_load(struct resolver *resolver, struct place *place);
bool place_take_address(struct resolver *resolver, struct place *place);

/* The offset of `size` bytes at the place from the link's result. */
bool place_offset(struct resolver *resolver, const struct place *place, uint64_t size,
                  int32_t *offset);

/* If the place is a smart pointer, an atomic or the like, moves it to the pointer inside. */
bool place_unwrap(struct resolver *resolver, struct place *place);

#endif
