/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Opens and edits the copy. file-layout.c turns it into a file again. */
#include "finish/emit/elf-editor.h"

#include <libiberty/libiberty.h>
#include <string.h>
#include <sys/param.h>

enum {
    /* Linkers ask for no more than a huge page; a damaged header could ask for any padding. */
    MAX_ALIGNMENT = 1 << 30,
    MAX_NEW_HEADERS = 3,
};

static bool is_inside(const struct image *image, uint64_t offset, uint64_t size)
{
    return offset <= image->size && size <= image->size - offset;
}

static bool read_segments(struct elf_editor *editor, struct problem *problem)
{
    const struct image *image = editor->image;

    if (editor->header.e_phentsize != sizeof(Elf64_Phdr) ||
        editor->header.e_phnum >= PN_XNUM - MAX_NEW_HEADERS)
        return fail(problem, "its program headers are damaged");
    VECTOR_FOR_EACH (segment, &image->segments) {
        if ((segment->p_filesz && !is_inside(image, segment->p_offset, segment->p_filesz)) ||
            segment->p_align > MAX_ALIGNMENT)
            return fail(problem, "a segment is damaged, or the file is truncated");
        VECTOR_PUSH(&editor->segments, *segment);
    }
    return true;
}

static bool read_section(struct elf_editor *editor, size_t index, struct problem *problem)
{
    const struct image *image = editor->image;
    struct output_section section = {0};

    if (gelf_getshdr(elf_getscn(image->elf, index), &section.header))
        section.name = elf_strptr(image->elf, editor->header.e_shstrndx, section.header.sh_name);

    uint64_t size = section_file_size(&section);

    if (!section.name || (size && !is_inside(image, section.header.sh_offset, size)) ||
        section.header.sh_addralign > MAX_ALIGNMENT)
        return fail(problem, "section %zu is damaged, or the file is truncated", index);
    if (section.header.sh_link == editor->header.e_shstrndx)
        return fail(problem, "%s shares the table of section names; run objcopy on it first",
                    section.name);
    if (index == editor->header.e_shstrndx && section_is_loaded(&section))
        return fail(problem, "its table of section names is loaded, and so cannot grow");
    section.contents = image->bytes + (size ? section.header.sh_offset : 0);
    section.old_address = section.header.sh_addr;
    VECTOR_PUSH(&editor->sections, section);
    return true;
}

bool editor_open(struct elf_editor *editor, const struct image *image, struct problem *problem)
{
    const Elf64_Ehdr *header = &image->header;

    *editor = (struct elf_editor){.image = image, .header = *header};
    if (header->e_shoff == 0)
        return fail(problem, "it has no section headers; annotate it before they are removed");
    if (header->e_shnum == 0 || header->e_shnum >= SHN_LORESERVE - MAX_NEW_HEADERS)
        return fail(problem, "it has too many sections");
    if (header->e_shentsize != sizeof(Elf64_Shdr) || header->e_shstrndx >= header->e_shnum ||
        !is_inside(image, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)))
        return fail(problem, "its section headers are damaged, or the file is truncated");
    for (size_t index = 0; index < header->e_shnum; index++) {
        if (!read_section(editor, index, problem))
            return false;
    }
    return read_segments(editor, problem);
}

void editor_free(struct elf_editor *editor)
{
    VECTOR_FOR_EACH (section, &editor->sections)
        free(section->edited);
    VECTOR_FREE(&editor->sections);
    VECTOR_FREE(&editor->segments);
    free(editor->loaded);
    free(editor->section_headers);
}

void editor_load(struct elf_editor *editor)
{
    size_t size = sizeof(Elf64_Ehdr);

    VECTOR_FOR_EACH (segment, &editor->segments) {
        if (segment->p_type == PT_LOAD && segment->p_filesz)
            size = MAX(size, segment->p_offset + segment->p_filesz);
    }
    VECTOR_FOR_EACH (section, &editor->sections) {
        if (section_is_loaded(section) && !section->is_unplaced && section_file_size(section))
            size = MAX(size, section->header.sh_offset + section->header.sh_size);
    }
    editor->loaded = xmemdup(editor->image->bytes, size, size);
    editor->loaded_size = size;
    editor->copied_size = size;
}

void editor_extend(struct elf_editor *editor, size_t size)
{
    if (size <= editor->loaded_size)
        return;
    editor->loaded = xrealloc(editor->loaded, size);
    memset(editor->loaded + editor->loaded_size, 0, size - editor->loaded_size);
    editor->loaded_size = size;
}

struct output_section *editor_find_section(const struct elf_editor *editor, const char *name)
{
    VECTOR_FOR_EACH (section, &editor->sections) {
        if (strcmp(section->name, name) == 0)
            return section;
    }
    return NULL;
}

struct output_section *editor_need_section(struct elf_editor *editor, const char *name)
{
    struct output_section *section = editor_find_section(editor, name);

    if (section)
        return section;
    VECTOR_PUSH(&editor->sections, (struct output_section){
                                       .header = {.sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC},
                                       .name = name,
                                       .contents = editor->image->bytes,
                                       .is_unplaced = true,
                                   });
    return VECTOR_LAST(&editor->sections);
}

Elf64_Phdr *editor_segment_at(const struct elf_editor *editor, uint64_t offset)
{
    VECTOR_FOR_EACH (segment, &editor->segments) {
        if (segment->p_type == PT_LOAD && segment_maps(segment, offset))
            return segment;
    }
    return NULL;
}

void editor_remove_segment(struct elf_editor *editor, Elf64_Phdr *segment)
{
    memmove(segment, segment + 1, (VECTOR_LAST(&editor->segments) - segment) * sizeof *segment);
    editor->segments.count--;
}

/* The dynamic tag that holds the address of a section of this type, or DT_NULL. */
static int64_t dynamic_tag_for(uint32_t section_type)
{
    static const struct {
        uint32_t type;
        int64_t tag;
    } tags[] = {
        {SHT_HASH, DT_HASH},           {SHT_GNU_HASH, DT_GNU_HASH}, {SHT_DYNSYM, DT_SYMTAB},
        {SHT_STRTAB, DT_STRTAB},       {SHT_GNU_versym, DT_VERSYM}, {SHT_GNU_verdef, DT_VERDEF},
        {SHT_GNU_verneed, DT_VERNEED},
    };

    for (size_t i = 0; i < ARRAY_SIZE(tags); i++) {
        if (tags[i].type == section_type)
            return tags[i].tag;
    }
    return DT_NULL;
}

bool section_is_symbol_lookup(const struct output_section *section)
{
    return section_is_loaded(section) && dynamic_tag_for(section->header.sh_type) != DT_NULL;
}

static void retarget_tag(struct elf_editor *editor, const Elf64_Phdr *dynamic,
                         const Elf64_Shdr *section, uint64_t address)
{
    uint64_t end = MIN(dynamic->p_offset + dynamic->p_filesz, editor->loaded_size);
    int64_t tag = dynamic_tag_for(section->sh_type);
    Elf64_Dyn entry;

    for (uint64_t at = dynamic->p_offset; at < end && end - at >= sizeof entry;
         at += sizeof entry) {
        memcpy(&entry, editor->loaded + at, sizeof entry);
        if (entry.d_tag == DT_NULL)
            return;
        if (entry.d_tag == tag && entry.d_un.d_ptr == section->sh_addr) {
            entry.d_un.d_ptr = address;
            memcpy(editor->loaded + at, &entry, sizeof entry);
        }
    }
}

/* By kind as well as address: an unplaced section's old address may be another's by now. */
static bool starts_with_section(const Elf64_Phdr *segment, const struct output_section *section)
{
    if (segment->p_vaddr != section->header.sh_addr)
        return false;
    if (segment->p_type == PT_INTERP)
        return strcmp(section->name, ".interp") == 0;
    return section->header.sh_type == SHT_NOTE &&
           (segment->p_type == PT_NOTE || segment->p_type == PT_GNU_PROPERTY);
}

void editor_move_section(struct elf_editor *editor, struct output_section *section, uint64_t offset,
                         uint64_t address)
{
    Elf64_Shdr *header = &section->header;

    VECTOR_FOR_EACH (segment, &editor->segments) {
        if (segment->p_type == PT_DYNAMIC)
            retarget_tag(editor, segment, header, address);
        if (starts_with_section(segment, section)) {
            segment->p_paddr += address - segment->p_vaddr;
            segment->p_vaddr = address;
            segment->p_offset = offset;
        }
    }
    editor_extend(editor, offset + header->sh_size);
    memcpy(editor->loaded + offset, section->contents, section_file_size(section));
    header->sh_offset = offset;
    header->sh_addr = address;
    section->is_unplaced = false;
}
