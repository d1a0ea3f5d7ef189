/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The one way from a frame to the calls that it stands for. It needs no process: a path or a
 * build ID, and an address. Symbols and DWARF are read at the first look-up, and every answer is
 * kept. Several threads may open files and look addresses up at once.
 */
#ifndef INSPECT_SYMBOLS_SYMBOLIZER_H
#define INSPECT_SYMBOLS_SYMBOLIZER_H

#include "binary/calls.h"
#include "inspect/symbols/object-file.h"

/* Where a frame is in its file. */
struct frame_site {
    uint64_t address;  /* at link time, inside an instruction: a return address less 1 */
    bool is_suspended; /* an awaiter that is a coroutine */
    bool has_no_line;  /* SFRAME_CORO_MARK_NO_LINE */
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

/* This process's vDSO, which every process of the machine has too. */
struct object_file *symbolizer_open_own_vdso(struct symbolizer *symbolizer);

/*
 * Gives a problem to each file that has been rewritten in place since it was opened, and so would
 * give false names or fault. It must come before the first object_file_calls, and while no other
 * thread uses the symbolizer.
 */
void symbolizer_drop_rewritten(struct symbolizer *symbolizer);

/* The result lives as long as the symbolizer. */
struct source_calls object_file_calls(struct object_file *file, struct frame_site site);

/* What the co_await at this address waits for (awaited.h), or NULL. It lives as long too. */
const char *object_file_awaited(struct object_file *file, uint64_t address);

/* The file's image, with its symbols read. */
const struct image *object_file_symbols(struct object_file *file);

/* The symbol of the function that holds `address`, or NULL. It reads no DWARF. */
const char *object_file_symbol_at(struct object_file *file, uint64_t address);

/*
 * A resume point may lie within an instruction. This is where that instruction ends, or 0 if there
 * is no telling. Both are link-time addresses. It reads no DWARF.
 */
uint64_t object_file_round_up(struct object_file *file, uint64_t pc);

/* The DW_TAG_subprogram that holds `address`. Use it only while no other thread looks up. */
bool object_file_function(struct object_file *file, uint64_t address, Dwarf_Die *function);

/* Likewise. The file's symbols, clones and relocations have been read too. */
struct types *object_file_types(struct object_file *file);

#endif
