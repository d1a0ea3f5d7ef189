/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The calls that a function's own source makes, whether the compiler inlined them or not. */
#ifndef INSPECT_SYMBOLS_OWN_CALLS_H
#define INSPECT_SYMBOLS_OWN_CALLS_H

#include "binary/calls.h"

struct own_call {
    Dwarf_Die callee; /* the entry that has all its parameters */
    int line;
    Dwarf_Die block; /* the innermost scope that it is in */
};

typedef VECTOR(struct own_call) own_call_list;

/*
 * Appends those to functions that the DWARF describes; some may come twice. The image's symbols,
 * relocations and DWARF must have been read.
 */
void list_own_calls(const struct image *image, Dwarf_Die *function, own_call_list *calls);

#endif
