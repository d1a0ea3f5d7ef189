/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Decompresses a section for libdw, which takes one that it cannot decompress for absent. Before
 * elfutils 0.189, that is every section in zstd.
 */
#ifndef BINARY_COMPRESSED_H
#define BINARY_COMPRESSED_H

#include <gelf.h>

/*
 * Afterwards libelf gives the plain contents. Returns why not, or NULL. `buffer` is set to what has
 * to be freed after elf_end, or to NULL.
 */
const char *section_decompress(Elf *elf, Elf_Scn *section, void **buffer);

#endif
