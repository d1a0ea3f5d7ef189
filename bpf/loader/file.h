/* SPDX-License-Identifier: MIT */
/* What the walker needs of one ELF file. */
#ifndef BPF_LOADER_FILE_H
#define BPF_LOADER_FILE_H

#include "bpf/loader/cells.h"
#include "libsframe-coro/native/module.h"

struct elf_file {
    struct module module;
    struct module_notes notes;
    struct sfc_file layout; /* with no number and no tables */
};

/* False unless the bytes are a program or a library for x86-64. */
bool sfc_elf_file_open(struct elf_file *file, const void *bytes, size_t size);

/* Its layout with its tables; or, if they do not fit, without any and marked as left out. */
struct sfc_file sfc_write_tables(struct cells *cells, const struct elf_file *file);

#endif
