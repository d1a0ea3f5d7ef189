/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * An editable copy of a linked ELF file. Its code and data keep their offsets and addresses; the
 * sections that are not loaded are laid out again behind them when it is written.
 */
#ifndef FINISH_EMIT_ELF_EDITOR_H
#define FINISH_EMIT_ELF_EDITOR_H

#include "finish/linked-image.h"
#include "support/replace-file.h"

struct output_section {
    Elf64_Shdr header;
    const char *name;
    const uint8_t *contents; /* as they were in the image */
    uint8_t *edited;         /* a changed copy, for a section that is not loaded */
    uint64_t old_address;
    bool is_unplaced; /* it needs a place in the new segment */
    bool is_dropped;
};

struct elf_editor {
    const struct image *image;
    Elf64_Ehdr header;
    VECTOR(Elf64_Phdr) segments;
    VECTOR(struct output_section) sections;
    uint8_t *loaded; /* the file, up to the end of its last segment */
    size_t loaded_size;
    size_t copied_size;          /* how much of that came from the image */
    Elf64_Shdr *section_headers; /* made by editor_lay_out */
};

/* Reads the headers. Fails if they point outside the file. Free the editor in either case. */
bool editor_open(struct elf_editor *editor, const struct image *image, struct problem *problem);
void editor_free(struct elf_editor *editor);

/* Copies what the segments now cover into `loaded`, which the functions below need. */
void editor_load(struct elf_editor *editor);
/* Lengthens `loaded` with zeroes. */
void editor_extend(struct elf_editor *editor, size_t size);

struct output_section *editor_find_section(const struct elf_editor *editor, const char *name);
/* The section of that name; a new one is empty, loaded and unplaced. This moves the others. */
struct output_section *editor_need_section(struct elf_editor *editor, const char *name);

/* The PT_LOAD that maps this offset of the file, or NULL. */
Elf64_Phdr *editor_segment_at(const struct elf_editor *editor, uint64_t offset);
void editor_remove_segment(struct elf_editor *editor, Elf64_Phdr *segment);

/* Whether it is one of the tables by which the dynamic loader looks up symbols. */
bool section_is_symbol_lookup(const struct output_section *section);

/* Moves a loaded section, with the program headers and dynamic tags that point at it. */
void editor_move_section(struct elf_editor *editor, struct output_section *section, uint64_t offset,
                         uint64_t address);

/* Brings symbols and headers up to date, and lists the new file's pieces, which the editor owns. */
void editor_lay_out(struct elf_editor *editor, struct file_contents *contents);

static inline bool section_is_loaded(const struct output_section *section)
{
    return section->header.sh_flags & SHF_ALLOC;
}

static inline uint64_t section_file_size(const struct output_section *section)
{
    return section->header.sh_type == SHT_NOBITS ? 0 : section->header.sh_size;
}

static inline bool segment_maps(const Elf64_Phdr *segment, uint64_t offset)
{
    return offset - segment->p_offset < segment->p_filesz;
}

static inline uint64_t align_up(uint64_t value, uint64_t alignment)
{
    return alignment > 1 ? (value + alignment - 1) / alignment * alignment : value;
}

#endif
