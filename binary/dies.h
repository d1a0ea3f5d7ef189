/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Small conveniences over libdw. */
#ifndef BINARY_DIES_H
#define BINARY_DIES_H

#include <dwarf.h>
#include <elfutils/libdw.h>
#include <libiberty/hashtab.h>
#include <stdbool.h>
#include <stdint.h>

#include "support/vector.h"

struct extent {
    uint64_t start;
    uint64_t end;
};

/* Declares `child` and makes it each child of `parent` in turn. */
#define DIE_FOR_EACH_CHILD(child, parent)                                                          \
    for (Dwarf_Die child = die_first_child(parent); (child).addr; die_advance(&(child)))

/* Past the last child, `addr` is null. */
Dwarf_Die die_first_child(Dwarf_Die *parent);
void die_advance(Dwarf_Die *die);

enum {
    DEEPEST_ENTRY = 256 /* what lies deeper is not visited */
};

struct die_walk {
    Dwarf_Die *die;
    bool descends;                     /* set it, to have the children of this entry visited next */
    Dwarf_Die path[DEEPEST_ENTRY + 1]; /* from the root to `die` */
};

/* Declares `walk` and visits the children of `root`, and theirs wherever it is told to descend. */
#define DIE_WALK(walk, root)                                                                       \
    for (struct die_walk walk, *more_ = die_walk_start(&(walk), root); more_;                      \
         more_ = die_walk_next(&(walk)))

/* Each returns NULL at the end. */
struct die_walk *die_walk_start(struct die_walk *walk, const Dwarf_Die *root);
struct die_walk *die_walk_next(struct die_walk *walk);

struct die_list {
    VECTOR(Dwarf_Die) dies;
};

/* The top entry of every unit, with each split unit in its skeleton's place. */
struct die_list die_list_units(Dwarf *dwarf);

/* These take the attribute from the entry itself, or from its origin or specification. */
bool die_reference(Dwarf_Die *die, int attribute, Dwarf_Die *target);
bool die_number(Dwarf_Die *die, int attribute, uint64_t *number);
const char *die_text(Dwarf_Die *die, int attribute); /* or NULL */
bool die_is_named(Dwarf_Die *die, const char *name);

bool die_is_class(Dwarf_Die *die);
bool die_is_variable(Dwarf_Die *die); /* or a parameter */
bool die_is_scope(Dwarf_Die *die);    /* a block, or an inlined call */

/* Steps through the code of an entry, less what is empty. A zeroed cursor is at the start. */
struct code_cursor {
    struct extent code;
    ptrdiff_t position;
    Dwarf_Addr base;
};

bool die_next_code(Dwarf_Die *die, struct code_cursor *cursor);

/* A hash table of zeroed records that each start with a Dwarf_Die, their key. */
htab_t die_table_new(htab_del free_record);
void *die_table_record(htab_t table, const Dwarf_Die *die, size_t size, bool *is_new);

#endif
