/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A function's parameters and locals, and those of their DWARF locations that are simple. */
#ifndef BINARY_VARIABLES_H
#define BINARY_VARIABLES_H

#include "binary/dies.h"

enum piece_kind {
    PIECE_IN_REGISTER,       /* its value is register + offset */
    PIECE_CUT_FROM_REGISTER, /* its value is a cast of the register, less its `offset` low bytes */
    PIECE_AT_REGISTER,       /* it is in memory, at register + offset */
    PIECE_AT_CFA,            /* at CFA + offset */
    PIECE_AT_ENTRY_VALUE,    /* at offset from what the register held on entry to the function */
    PIECE_AT_STORED_POINTER, /* at offset from a pointer that is itself in memory */
};

/* While `code` runs, this is where `size` bytes of the variable are, from `start` on. */
struct variable_piece {
    struct extent code;
    uint64_t start;
    uint64_t size; /* UINT64_MAX for the whole variable */
    enum piece_kind kind;
    unsigned dwarf_register;
    int64_t offset;
};

struct variable_pieces {
    VECTOR(struct variable_piece) pieces;
};

/* Looks in a function or an inlined copy of one, in its blocks, and then in its origin. */
bool variable_find(Dwarf_Die *function, const char *name, Dwarf_Die *variable);

/* `host` is the out-of-line function, whose frame base some locations need; it may be NULL. */
struct variable_pieces variable_locate(Dwarf_Die *variable, Dwarf_Die *host);

#endif
