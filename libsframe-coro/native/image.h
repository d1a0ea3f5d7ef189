/* SPDX-License-Identifier: MIT */
/* An ELF file seen through its headers, whether it is loaded here or mapped as a file. */
#ifndef NATIVE_IMAGE_H
#define NATIVE_IMAGE_H

#include "libsframe-coro/formats/coro-table.h"

#include <elf.h>

struct loaded_image {
    const Elf64_Phdr *headers;
    size_t header_count;
    uint64_t bias;
    const uint8_t *file; /* NULL if its segments are loaded in this process */
    size_t file_size;
};

/* Finds the program headers in the first `size` bytes of a file. */
bool sfc_image_find_headers(struct loaded_image *image, const void *start, size_t size);

/* From a link-time address to the end of its segment; nothing if that is not loaded. */
struct bytes sfc_image_bytes(const struct loaded_image *image, uint64_t address);

/* Finds .eh_frame by the section headers, which only a whole file has. */
bool sfc_image_find_eh_frame(const struct loaded_image *image, uint64_t *address, uint64_t *size);

void sfc_image_notes(const struct loaded_image *image, struct module_notes *notes);

#endif
