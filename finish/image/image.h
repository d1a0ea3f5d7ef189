/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A linked ELF file, opened read-only: its bytes by address, its symbols and its functions. */
#ifndef FINISH_IMAGE_IMAGE_H
#define FINISH_IMAGE_IMAGE_H

#include <elfutils/libdw.h>
#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

#include "libsframe-coro/formats/eh-frame.h"
#include "support/diagnostic.h"
#include "support/dwarf-index.h"
#include "support/vector.h"

struct symbol {
    uint64_t address; /* for STT_TLS, the offset in the TLS block */
    uint64_t size;
    const char *name;
    uint8_t type; /* STT_FUNC, STT_OBJECT, STT_TLS or STT_NOTYPE */
};

/* Code that one FDE covers. */
struct function {
    uint64_t start;
    uint64_t end;
    uint64_t lsda;     /* or 0 */
    size_t fde_offset; /* in .eh_frame */
};

/* A word that the dynamic loader fills. */
struct relocation {
    uint64_t address;
    int64_t addend;
    const char *symbol;  /* or NULL */
    uint64_t definition; /* the value of the symbol in this image, or 0 */
    uint32_t type;
};

struct image {
    const char *path;
    Elf *elf;
    GElf_Ehdr header;
    const uint8_t *bytes; /* the whole file */
    size_t size;
    VECTOR(GElf_Phdr) segments;
    const uint8_t *build_id;
    size_t build_id_size;

    /* Symbols and DWARF come from a separate debug file where the image itself has none. */
    bool has_symbol_table; /* false: `symbols` holds the dynamic ones alone */
    Dwarf *dwarf;          /* or NULL */
    struct dwarf_index *dwarf_index;

    /* Each sorted by address. */
    VECTOR(struct symbol) symbols;
    VECTOR(struct symbol) tls_symbols;
    VECTOR(struct function) functions;
    VECTOR(struct relocation) relocations;

    uint64_t eh_frame_address;
    uint64_t eh_frame_size;

    Elf *debug_elf;
    /* A second mapping: libdw rewrites the headers of the sections that it decompresses. */
    Elf *elf_for_dwarf;
};

/* Fails on all but an ELF executable or shared object. image_close is safe after a failure. */
bool image_open(struct image *image, const char *path, struct problem *problem);
void image_close(struct image *image);

/* Whether the finisher knows this machine, class and byte order. If not, it lists no function. */
bool image_is_supported(const struct image *image);

Elf_Scn *image_section(const struct image *image, const char *name, GElf_Shdr *header);

/* The image's .eh_frame, at its link-time address; empty if it has none. */
struct eh_frame image_eh_frame(const struct image *image);

/* The file's bytes at an address, or NULL. `available` is how many follow in that segment. */
const uint8_t *image_bytes_at(const struct image *image, uint64_t address, size_t *available);

/* The same as a cursor, whose first read fails if the address is not in the file. */
struct bytes image_cursor_at(const struct image *image, uint64_t address);

/* The link-time value of a pointer in the image; false if it points into another module. */
bool image_pointer_at(const struct image *image, uint64_t address, uint64_t *value);

/* The sum of p_memsz over the executable segments, as coro_header.code_size has it. */
uint64_t image_code_size(const struct image *image);

/* Each returns NULL where there is none. */
const struct function *image_function_containing(const struct image *image, uint64_t address);
const struct symbol *image_symbol_at(const struct image *image, uint64_t address);
const struct relocation *image_relocation_at(const struct image *image, uint64_t address);

#endif
