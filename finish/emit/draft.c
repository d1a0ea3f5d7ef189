/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Opens and edits a draft. lay-out.c turns it into a file again. */
#include "finish/emit/draft.h"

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

static bool read_segments(struct draft *draft, struct problem *problem)
{
    const struct image *image = draft->image;

    if (draft->header.e_phentsize != sizeof(Elf64_Phdr) ||
        draft->header.e_phnum >= PN_XNUM - MAX_NEW_HEADERS)
        return fail(problem, "its program headers are damaged");
    VECTOR_FOR_EACH (segment, &image->segments) {
        if ((segment->p_filesz && !is_inside(image, segment->p_offset, segment->p_filesz)) ||
            segment->p_align > MAX_ALIGNMENT)
            return fail(problem, "a segment is damaged, or the file is truncated");
        VECTOR_PUSH(&draft->segments, *segment);
    }
    return true;
}

static bool read_section(struct draft *draft, size_t index, struct problem *problem)
{
    const struct image *image = draft->image;
    struct draft_section section = {0};

    if (gelf_getshdr(elf_getscn(image->elf, index), &section.header))
        section.name = elf_strptr(image->elf, draft->header.e_shstrndx, section.header.sh_name);

    uint64_t size = section_file_size(&section);

    if (!section.name || (size && !is_inside(image, section.header.sh_offset, size)) ||
        section.header.sh_addralign > MAX_ALIGNMENT)
        return fail(problem, "section %zu is damaged, or the file is truncated", index);
    if (section.header.sh_link == draft->header.e_shstrndx)
        return fail(problem, "%s shares the table of section names; run objcopy on it first",
                    section.name);
    if (index == draft->header.e_shstrndx && section_is_loaded(&section))
        return fail(problem, "its table of section names is loaded, and so cannot grow");
    section.contents = image->bytes + (size ? section.header.sh_offset : 0);
    section.old_address = section.header.sh_addr;
    VECTOR_PUSH(&draft->sections, section);
    return true;
}

bool draft_open(struct draft *draft, const struct image *image, struct problem *problem)
{
    const Elf64_Ehdr *header = &image->header;

    *draft = (struct draft){.image = image, .header = *header};
    if (header->e_shoff == 0)
        return fail(problem, "it has no section headers; annotate it before they are removed");
    if (header->e_shnum == 0 || header->e_shnum >= SHN_LORESERVE - MAX_NEW_HEADERS)
        return fail(problem, "it has too many sections");
    if (header->e_shentsize != sizeof(Elf64_Shdr) || header->e_shstrndx >= header->e_shnum ||
        !is_inside(image, header->e_shoff, header->e_shnum * sizeof(Elf64_Shdr)))
        return fail(problem, "its section headers are damaged, or the file is truncated");
    for (size_t index = 0; index < header->e_shnum; index++) {
        if (!read_section(draft, index, problem))
            return false;
    }
    return read_segments(draft, problem);
}

void draft_free(struct draft *draft)
{
    VECTOR_FOR_EACH (section, &draft->sections)
        free(section->edited);
    VECTOR_FREE(&draft->sections);
    VECTOR_FREE(&draft->segments);
    free(draft->loaded);
    free(draft->section_headers);
}

void draft_load(struct draft *draft)
{
    size_t size = sizeof(Elf64_Ehdr);

    VECTOR_FOR_EACH (segment, &draft->segments) {
        if (segment->p_type == PT_LOAD && segment->p_filesz)
            size = MAX(size, segment->p_offset + segment->p_filesz);
    }
    VECTOR_FOR_EACH (section, &draft->sections) {
        if (section_is_loaded(section) && !section->is_homeless && section_file_size(section))
            size = MAX(size, section->header.sh_offset + section->header.sh_size);
    }
    draft->loaded = xmemdup(draft->image->bytes, size, size);
    draft->loaded_size = size;
    draft->copied_size = size;
}

void draft_extend(struct draft *draft, size_t size)
{
    if (size <= draft->loaded_size)
        return;
    draft->loaded = xrealloc(draft->loaded, size);
    memset(draft->loaded + draft->loaded_size, 0, size - draft->loaded_size);
    draft->loaded_size = size;
}

struct draft_section *draft_find_section(const struct draft *draft, const char *name)
{
    VECTOR_FOR_EACH (section, &draft->sections) {
        if (strcmp(section->name, name) == 0)
            return section;
    }
    return NULL;
}

struct draft_section *draft_need_section(struct draft *draft, const char *name)
{
    struct draft_section *section = draft_find_section(draft, name);

    if (section)
        return section;
    VECTOR_PUSH(&draft->sections, (struct draft_section){
                                      .header = {.sh_type = SHT_PROGBITS, .sh_flags = SHF_ALLOC},
                                      .name = name,
                                      .contents = draft->image->bytes,
                                      .is_homeless = true,
                                  });
    return VECTOR_LAST(&draft->sections);
}

Elf64_Phdr *draft_segment_at(const struct draft *draft, uint64_t offset)
{
    VECTOR_FOR_EACH (segment, &draft->segments) {
        if (segment->p_type == PT_LOAD && segment_maps(segment, offset))
            return segment;
    }
    return NULL;
}

void draft_remove_segment(struct draft *draft, Elf64_Phdr *segment)
{
    memmove(segment, segment + 1, (VECTOR_LAST(&draft->segments) - segment) * sizeof *segment);
    draft->segments.count--;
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

bool section_is_symbol_lookup(const struct draft_section *section)
{
    return section_is_loaded(section) && dynamic_tag_for(section->header.sh_type) != DT_NULL;
}

static void retarget_tag(struct draft *draft, const Elf64_Phdr *dynamic, const Elf64_Shdr *section,
                         uint64_t address)
{
    uint64_t end = MIN(dynamic->p_offset + dynamic->p_filesz, draft->loaded_size);
    int64_t tag = dynamic_tag_for(section->sh_type);
    Elf64_Dyn entry;

    for (uint64_t at = dynamic->p_offset; at < end && end - at >= sizeof entry;
         at += sizeof entry) {
        memcpy(&entry, draft->loaded + at, sizeof entry);
        if (entry.d_tag == DT_NULL)
            return;
        if (entry.d_tag == tag && entry.d_un.d_ptr == section->sh_addr) {
            entry.d_un.d_ptr = address;
            memcpy(draft->loaded + at, &entry, sizeof entry);
        }
    }
}

/* By kind as well as address: a homeless section's old address may be another's by now. */
static bool starts_with_section(const Elf64_Phdr *segment, const struct draft_section *section)
{
    if (segment->p_vaddr != section->header.sh_addr)
        return false;
    if (segment->p_type == PT_INTERP)
        return strcmp(section->name, ".interp") == 0;
    return section->header.sh_type == SHT_NOTE &&
           (segment->p_type == PT_NOTE || segment->p_type == PT_GNU_PROPERTY);
}

void draft_move_section(struct draft *draft, struct draft_section *section, uint64_t offset,
                        uint64_t address)
{
    Elf64_Shdr *header = &section->header;

    VECTOR_FOR_EACH (segment, &draft->segments) {
        if (segment->p_type == PT_DYNAMIC)
            retarget_tag(draft, segment, header, address);
        if (starts_with_section(segment, section)) {
            segment->p_paddr += address - segment->p_vaddr;
            segment->p_vaddr = address;
            segment->p_offset = offset;
        }
    }
    draft_extend(draft, offset + header->sh_size);
    memcpy(draft->loaded + offset, section->contents, section_file_size(section));
    header->sh_offset = offset;
    header->sh_addr = address;
    section->is_homeless = false;
}
