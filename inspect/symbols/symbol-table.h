/* SPDX-License-Identifier: GPL-3.0-or-later */
/* An ELF file's symbols, by address and by name. */
#ifndef INSPECT_SYMBOL_TABLE_H
#define INSPECT_SYMBOL_TABLE_H

#include <libelf.h>
#include <stdbool.h>
#include <stdint.h>

#include "support/vector.h"

struct table_symbol {
    uint64_t address;
    uint64_t size;
    const char *name; /* in the ELF file */
    uint8_t binding;
};

struct symbol_table {
    VECTOR(struct table_symbol) functions; /* by address; the best known of aliases comes last */
    VECTOR(struct table_symbol) variables;
};

/* Reads the fullest table that the two files have. Either may be NULL. */
void symbol_table_read(struct symbol_table *table, Elf *elf, Elf *debug_elf);
void symbol_table_free(struct symbol_table *table);

const struct table_symbol *symbol_table_function_at(const struct symbol_table *table,
                                                    uint64_t address);
const struct table_symbol *symbol_table_find(const struct symbol_table *table, const char *name);

#endif
