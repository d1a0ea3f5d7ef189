/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A file's instructions as text, through libopcodes, and the labels among them. */
#ifndef INSPECT_TABLES_DISASSEMBLER_H
#define INSPECT_TABLES_DISASSEMBLER_H

#include <dis-asm.h>
#include <stdio.h>

#include "inspect/tables/listing.h"

/* An address that has a symbol, or at which a function starts. */
struct label {
    uint64_t address;
    const char *symbol;                     /* or NULL */
    const struct listed_function *function; /* or NULL */
};

typedef VECTOR(struct label) label_vector;

/* Its symbol in short, to be freed: `read_row [clone .actor]`, `operator new@plt`. */
char *label_name(const struct label *label);

/* What belongs to one section. Each is sorted by address. */
struct section_symbols {
    label_vector labels;
    VECTOR(asymbol *) symbols; /* with those that tell libopcodes code from data */
};

struct disassembler {
    bfd *file;
    disassembler_ftype decode;
    struct disassemble_info info;
    asymbol *synthetic_symbols;       /* such as puts@plt */
    struct section_symbols *sections; /* by asection.index */
    FILE *stream;                     /* fills `text` */
    char *text;
    size_t text_size;
};

/* Borrows both, and must not be moved. disassembler_close is safe after a failure. */
bool disassembler_open(struct disassembler *disassembler, const struct input_file *file,
                       const struct listing *listing, struct problem *problem);
void disassembler_close(struct disassembler *disassembler);

/* Reads the section that disassembler_decode is to work in. */
bool disassembler_enter(struct disassembler *disassembler, asection *section,
                        struct problem *problem);

/* Sets `text` to the instruction at an address, and returns its size: from 1 to `end - address`. */
uint64_t disassembler_decode(struct disassembler *disassembler, uint64_t address, uint64_t end);

#endif
