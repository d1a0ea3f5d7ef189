/* SPDX-License-Identifier: GPL-3.0-or-later */
/* An image's symbols and relocations. A damaged entry is left out. */
#ifndef BINARY_SYMBOLS_H
#define BINARY_SYMBOLS_H

#include "binary/image.h"

/* Reads the fullest symbol table that the image and its debug file have. */
void image_read_symbols(struct image *image);
void image_read_relocations(struct image *image);

/* For objects: the section that one of relocations applies to, else NULL; and its entries. */
Elf_Scn *image_relocated_section(const struct image *image, Elf_Scn *section);
void image_add_relocations(const struct image *image, Elf_Scn *section, relocation_list *list);

/* Each returns NULL where there is none. */
const struct symbol *image_symbol_at(const struct image *image, uint64_t address);
const struct relocation *image_relocation_at(const struct image *image, uint64_t address);

/* The function that holds an address, by the alias that people know best. */
const struct symbol *image_symbol_containing(const struct image *image, uint64_t address);

/* A function or a variable, whatever version its symbol has. */
const struct symbol *image_symbol_named(const struct image *image, const char *name);

/* The link-time value of a pointer in the image; false if it points into another module. */
bool image_pointer_at(const struct image *image, uint64_t address, uint64_t *value);

#endif
