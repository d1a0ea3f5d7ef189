/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds separate debug files where gdb would, on this machine only: never over the network. */
#ifndef BINARY_DEBUG_FILE_H
#define BINARY_DEBUG_FILE_H

#include <gelf.h>
#include <stdbool.h>
#include <stdint.h>

/* Where to look. Zeroed, it stands for the file's own directory and /usr/lib/debug. */
struct debug_search {
    const char *root;               /* what the file's path is relative to, or NULL */
    const char *const *directories; /* searched first; ends with NULL */
};

/* Maps an ELF file, privately, and holds no descriptor. NULL if it is unreadable or not ELF. */
Elf *elf_map_file(const char *path);

/* "" for a section that is NULL or damaged. */
const char *elf_section_name(Elf *elf, Elf_Scn *section);
Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header);

/* The size of the file's build ID, or 0 if it has none. */
size_t elf_build_id(Elf *elf, const uint8_t **id);

/* Whether the file has exactly this build ID. A `size` of 0 stands for none. */
bool elf_has_build_id(Elf *elf, const void *id, size_t size);

/* The debug file that has this build ID, or NULL. Release it with elf_end. */
Elf *debug_file_by_build_id(const struct debug_search *search, const void *id, size_t size);

/* The file into which dwz moved what several debug files share, from their .gnu_debugaltlink. */
Elf *debug_file_shared(const struct debug_search *search, const char *link, const void *id,
                       size_t size);

/* The debug file of `elf`, which was loaded from `path`: by build ID, then by .gnu_debuglink. */
Elf *debug_file_find(const struct debug_search *search, Elf *elf, const char *path);

#endif
