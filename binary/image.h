/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * One ELF file, read-only. Mapping it is cheap. Its symbols (symbols.h) and its DWARF are read on
 * request, from a separate debug file where the image itself has none.
 */
#ifndef BINARY_IMAGE_H
#define BINARY_IMAGE_H

#include <gelf.h>
#include <stdio.h>

#include "binary/debug-file.h"
#include "binary/dwarf-index.h"
#include "binary/machine.h"
#include "support/vector.h"

struct symbol {
    uint64_t address; /* for STT_TLS, the offset in the TLS block */
    uint64_t size;
    const char *name;
    uint8_t type; /* STT_FUNC, STT_OBJECT, STT_TLS or STT_NOTYPE */
    uint8_t binding;
    uint32_t section;
};

/* The functions of one coroutine. An address is 0 if it is not known. */
struct clones {
    uint64_t resume;
    uint64_t destroy;
    uint64_t ramp;             /* known under clang only */
    const struct symbol *body; /* the resume function's */
};

/* Code that one FDE covers. */
struct function {
    uint64_t start;
    uint64_t end;
    uint64_t lsda;     /* or 0 */
    size_t fde_offset; /* in .eh_frame */
};

/* A word that the dynamic loader fills or, in an object, the linker. */
struct relocation {
    uint64_t address;
    int64_t addend;
    const char *symbol;  /* or NULL */
    uint64_t definition; /* the value of the symbol in this image, or 0 */
    uint32_t section;    /* that the symbol is in, or 0 */
    uint32_t type;
};

typedef VECTOR(struct relocation) relocation_list;

struct image {
    const char *path;
    Elf *elf; /* NULL in an image that stands for a lost file, and has at most its debug file */
    GElf_Ehdr header;
    const struct machine *machine;
    const uint8_t *bytes; /* the whole file */
    size_t size;
    VECTOR(GElf_Phdr) segments;
    const uint8_t *build_id;
    size_t build_id_size;
    uint64_t eh_frame_address;
    uint64_t eh_frame_size;

    struct debug_search search; /* may be set before image_find_debug_file */
    Elf *debug_elf;             /* or NULL */

    /* Each is sorted by address, and empty until it has been read. */
    bool has_symbol_table; /* false: `symbols` holds the dynamic ones alone */
    VECTOR(struct symbol) symbols;
    VECTOR(struct symbol) tls_symbols;
    VECTOR(struct clones) clones;
    relocation_list relocations;       /* the dynamic ones */
    VECTOR(struct function) functions; /* by whoever decodes .eh_frame */

    Dwarf *dwarf; /* or NULL */
    struct dwarf_index *dwarf_index;
    /* libdw rewrites the headers of what it decompresses. If set, it gets this second mapping. */
    Elf *elf_for_dwarf;
    Elf *shared_elf; /* what dwz moved out of the debug file */
    Dwarf *shared_dwarf;
    VECTOR(void *) decompressed; /* sections that libelf does not own */
    FILE *dwarf_file;            /* from which libdw learns where to look for .dwo files, or NULL */
};

/* Takes over `elf`, which may be NULL or damaged, and borrows `path`. */
void image_init(struct image *image, Elf *elf, const char *path);
void image_close(struct image *image);

/* Whether all that its headers point at is within the file. */
bool image_is_whole(const struct image *image);
/* The same, for only what is loaded. */
bool image_has_its_segments(const struct image *image);

/* Maps the debug file, if the image lacks symbols or DWARF. */
void image_find_debug_file(struct image *image);

/* With `needs_variables` false, it spares the time to decompress their locations. */
void image_read_dwarf(struct image *image, bool needs_variables);

/*
 * libdw fills its caches with no lock, so each thread that reads DWARF needs its own handle. A view
 * has one, and shares all else with the image, which must have read its DWARF and outlive the view.
 */
struct image image_view_open(const struct image *image);
void image_view_close(struct image *view);

/* "" for a section that is NULL or damaged. */
const char *image_section_name(const struct image *image, Elf_Scn *section);
Elf_Scn *image_section(const struct image *image, const char *name, GElf_Shdr *header);

/* The file's bytes at an address, or NULL. `available` is how many follow in that segment. */
const uint8_t *image_bytes_at(const struct image *image, uint64_t address, size_t *available);

/* The sum of p_memsz over the executable segments, as coro_header.code_size has it. */
uint64_t image_code_size(const struct image *image);

/* NULL where there is none. */
const struct function *image_function_containing(const struct image *image, uint64_t address);

#endif
