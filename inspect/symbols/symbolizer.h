/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Turns addresses into functions and lines. Opening a file only maps it and its debug file, so
 * it is cheap and outlasts the process; symbols and DWARF are read at the first look-up.
 */
#ifndef INSPECT_SYMBOLIZER_H
#define INSPECT_SYMBOLIZER_H

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum {
    BUILD_ID_LIMIT = 64
};

struct build_id {
    size_t size; /* 0: there is none, or it is not known */
    uint8_t bytes[BUILD_ID_LIMIT];
};

/* One source-level call. Its strings live as long as the symbolizer. */
struct source_call {
    const char *function; /* readable, or NULL */
    const char *symbol;   /* as the compiler spelled it, or NULL */
    const char *file;     /* or NULL */
    int line;             /* or 0 */
    bool is_inlined;      /* into the next call */
};

/* What one address stands for, innermost first. There is always at least one call. */
struct source_place {
    size_t count;
    const struct source_call *calls;
};

struct object_file {
    char *path;               /* as the process knows it */
    struct build_id build_id; /* the one asked for, else the file's own */
    Elf *elf;                 /* NULL if there is a problem */
    char *problem;            /* why the file cannot be used, or NULL */
    char *mismatch;           /* why a substitute with another build ID was passed over, or NULL */
    struct object_symbols *symbols;
};

struct object_request {
    const char *path;
    const char *root;         /* what `path` is relative to, or NULL */
    const char *substitute;   /* tried before `path`, or NULL: /proc/PID/exe, the user's EXE */
    struct build_id build_id; /* if known, a file with another one is refused */
};

/* `debug_directories` is NULL, or ends with NULL and outlives the symbolizer. */
struct symbolizer *symbolizer_new(const char *const *debug_directories);
void symbolizer_free(struct symbolizer *symbolizer);

/* Never NULL. The same path and build ID give the same object, which the symbolizer owns. */
struct object_file *symbolizer_open(struct symbolizer *symbolizer,
                                    const struct object_request *request);

/* The same for an image that no file holds, such as the vDSO. The bytes are copied. */
struct object_file *symbolizer_open_image(struct symbolizer *symbolizer, const char *name,
                                          const void *bytes, size_t size);

/*
 * Gives a problem to each file that has been rewritten in place since it was opened, and so would
 * give false names or fault. It must come before the first object_file_lookup.
 */
void symbolizer_drop_rewritten(struct symbolizer *symbolizer);

/* `address` is a link-time address, inside an instruction: a return address less 1. Cached. */
struct source_place object_file_lookup(struct object_file *file, uint64_t address);

/* The DW_TAG_subprogram that holds `address`. */
bool object_file_function(struct object_file *file, uint64_t address, Dwarf_Die *function);

/* Only the symbol of the function that holds `address`, or NULL. It reads no DWARF. */
const char *object_file_symbol_at(struct object_file *file, uint64_t address);

/* The link-time address and the size of a function or variable that the file defines. */
bool object_file_find_symbol(struct object_file *file, const char *name, uint64_t *address,
                             uint64_t *size);

/* Whether it has a .sframe_coro section. */
bool object_file_has_coro_table(const struct object_file *file);

/* Lower-case hexadecimal. The caller frees it. */
char *build_id_text(const struct build_id *id);

#endif
