/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Turns an edited copy into the pieces of a file: the loaded bytes, the other sections in their old
 * order, the section headers, and whatever somebody had appended to the old file.
 */
#include <libiberty/libiberty.h>
#include <string.h>
#include <sys/param.h>

#include "finish/emit/elf-editor.h"

/* For each section, its index once the dropped ones are gone; SHN_UNDEF for those. */
static uint16_t *number_sections(const struct elf_editor *editor)
{
    uint16_t *numbers = XCNEWVEC(uint16_t, editor->sections.count);
    uint16_t next = 0;

    for (size_t index = 0; index < editor->sections.count; index++) {
        if (!editor->sections.items[index].is_dropped)
            numbers[index] = next++;
    }
    return numbers;
}

static uint8_t *editable_contents(struct elf_editor *editor, struct output_section *section)
{
    size_t size = section->header.sh_size;

    if (section_is_loaded(section))
        return editor->loaded + section->header.sh_offset;
    if (!section->edited)
        section->edited = xmemdup(section->contents, size, size);
    return section->edited;
}

static void update_symbols(struct elf_editor *editor, struct output_section *table,
                           const uint16_t *numbers)
{
    Elf64_Sym symbol;

    for (size_t at = 0; at + sizeof symbol <= table->header.sh_size; at += sizeof symbol) {
        memcpy(&symbol, table->contents + at, sizeof symbol);
        if (symbol.st_shndx == SHN_UNDEF || symbol.st_shndx >= editor->sections.count)
            continue;

        const struct output_section *home = &editor->sections.items[symbol.st_shndx];
        uint64_t distance = home->header.sh_addr - home->old_address;

        if (distance == 0 && numbers[symbol.st_shndx] == symbol.st_shndx)
            continue;
        symbol.st_value += distance;
        symbol.st_shndx = home->is_dropped ? SHN_ABS : numbers[symbol.st_shndx];
        memcpy(editable_contents(editor, table) + at, &symbol, sizeof symbol);
    }
}

static void renumber_sections(struct elf_editor *editor)
{
    uint16_t *numbers = number_sections(editor);
    size_t count = editor->sections.count;

    VECTOR_FOR_EACH (section, &editor->sections) {
        Elf64_Shdr *header = &section->header;
        bool info_is_section = header->sh_type == SHT_RELA || (header->sh_flags & SHF_INFO_LINK);

        if (section->is_dropped)
            continue;
        if (header->sh_type == SHT_SYMTAB || header->sh_type == SHT_DYNSYM)
            update_symbols(editor, section, numbers);
        if (header->sh_link < count)
            header->sh_link = numbers[header->sh_link];
        if (info_is_section && header->sh_info < count)
            header->sh_info = numbers[header->sh_info];
    }
    editor->header.e_shstrndx = numbers[editor->header.e_shstrndx];
    free(numbers);
}

static void rebuild_names(struct elf_editor *editor)
{
    struct output_section *table = &editor->sections.items[editor->header.e_shstrndx];
    VECTOR(uint8_t) names = {0};

    VECTOR_FOR_EACH (section, &editor->sections) {
        if (section->is_dropped)
            continue;
        section->header.sh_name = names.count;
        for (const char *letter = section->name; *letter; letter++)
            VECTOR_PUSH(&names, *letter);
        VECTOR_PUSH(&names, '\0');
    }
    table->edited = names.items;
    table->header.sh_size = names.count;
}

/* Where the headers, segments and sections of the old file end. */
static uint64_t end_of_known_bytes(const struct image *image)
{
    uint64_t end = image->header.e_shoff + image->header.e_shnum * sizeof(Elf64_Shdr);
    Elf64_Shdr header;

    VECTOR_FOR_EACH (segment, &image->segments) {
        if (segment->p_filesz)
            end = MAX(end, segment->p_offset + segment->p_filesz);
    }
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        if (gelf_getshdr(section, &header) && header.sh_type != SHT_NOBITS && header.sh_size)
            end = MAX(end, header.sh_offset + header.sh_size);
    }
    return end;
}

static uint64_t append_piece(struct file_contents *contents, const void *bytes, size_t size,
                             uint64_t alignment)
{
    uint64_t offset = align_up(contents->size, alignment);

    VECTOR_PUSH(&contents->pieces, (struct file_piece){offset, bytes, size});
    contents->size = offset + size;
    return offset;
}

/* Tools such as patchelf put segments behind sections that are not loaded; those can stay. */
static bool lies_among_segments(const struct elf_editor *editor,
                                const struct output_section *section)
{
    return !section->edited &&
           section->header.sh_offset + section_file_size(section) <= editor->copied_size;
}

void editor_lay_out(struct elf_editor *editor, struct file_contents *contents)
{
    const struct image *image = editor->image;
    Elf64_Ehdr *header = &editor->header;
    uint64_t trailer = end_of_known_bytes(image);

    rebuild_names(editor);
    renumber_sections(editor);

    *contents = (struct file_contents){0};
    append_piece(contents, editor->loaded, editor->loaded_size, 1);
    editor->section_headers = XNEWVEC(Elf64_Shdr, editor->sections.count);
    header->e_shnum = 0;
    VECTOR_FOR_EACH (section, &editor->sections) {
        if (section->is_dropped)
            continue;
        if (!section_is_loaded(section) && !lies_among_segments(editor, section)) {
            section->header.sh_offset =
                append_piece(contents, section->edited ? section->edited : section->contents,
                             section_file_size(section), section->header.sh_addralign);
        }
        editor->section_headers[header->e_shnum++] = section->header;
    }
    header->e_shoff = append_piece(contents, editor->section_headers,
                                   header->e_shnum * sizeof(Elf64_Shdr), sizeof(uint64_t));
    append_piece(contents, image->bytes + trailer, image->size - trailer, 1);

    header->e_phnum = editor->segments.count;
    memcpy(editor->loaded, header, sizeof *header);
    memcpy(editor->loaded + header->e_phoff, editor->segments.items,
           header->e_phnum * sizeof(Elf64_Phdr));
}
