/* SPDX-License-Identifier: GPL-3.0-or-later */
/* An image as the finisher needs it: checked, with its symbols, functions and DWARF at hand. */
#ifndef FINISH_LINKED_IMAGE_H
#define FINISH_LINKED_IMAGE_H

#include "binary/symbols.h"
#include "libsframe-coro/formats/eh-frame.h"
#include "support/diagnostic.h"

/* Fails on all but an ELF executable or shared object. image_close is safe after a failure. */
bool image_open(struct image *image, const char *path, struct problem *problem);

/* The same, with more directories to look in for its debug file: NULL, or a list that ends so. */
bool image_open_with(struct image *image, const char *path, const char *const *debug_directories,
                     struct problem *problem);

/* What those two do once the file is mapped, for an image that image_init has made. */
bool image_read_linked(struct image *image, struct problem *problem);

/* Whether the finisher knows this machine, class and byte order. If not, it lists no function. */
bool image_is_supported(const struct image *image);

/* The image's .eh_frame, at its link-time address; empty if it has none. */
struct eh_frame image_eh_frame(const struct image *image);

/* Cursors in the file's byte order. A section that has no bytes in the file gives an empty one. */
struct bytes image_file_bytes(const struct image *image, uint64_t offset, uint64_t size,
                              uint64_t address);
struct bytes image_section_bytes(const struct image *image, Elf_Scn *section);

/* Whether the program cannot change what is at this address, once it is loaded. */
bool image_is_read_only(const struct image *image, uint64_t address);

/* image_bytes_at as a cursor, whose first read fails if the address is not in the file. */
struct bytes image_cursor_at(const struct image *image, uint64_t address);

#endif
