/* SPDX-License-Identifier: MIT */
/* Finds bytes and notes in an ELF image by its headers. */
#include "libsframe-coro/native/image.h"

#include <stdalign.h>

bool sfc_image_find_headers(struct loaded_image *image, const void *start, size_t size)
{
    const Elf64_Ehdr *header = start;

    if (size < sizeof *header || (uintptr_t)start % alignof(Elf64_Ehdr) != 0)
        return false;

    const uint8_t *ident = header->e_ident;

    if (ident[EI_MAG0] != ELFMAG0 || ident[EI_MAG1] != ELFMAG1 || ident[EI_MAG2] != ELFMAG2 ||
        ident[EI_MAG3] != ELFMAG3 || ident[EI_CLASS] != ELFCLASS64 ||
        ident[EI_DATA] != ELFDATA2LSB || header->e_phentsize != sizeof(Elf64_Phdr) ||
        header->e_phoff % alignof(Elf64_Phdr) != 0)
        return false;

    struct bytes table = bytes_from(bytes_over(start, size, 0), header->e_phoff);

    image->headers = (const void *)bytes_skip(&table, header->e_phnum * sizeof(Elf64_Phdr));
    image->header_count = table.failed ? 0 : header->e_phnum;
    return !table.failed;
}

struct bytes sfc_image_bytes(const struct loaded_image *image, uint64_t address)
{
    for (size_t index = 0; index < image->header_count; index++) {
        const Elf64_Phdr *segment = &image->headers[index];
        uint64_t offset = address - segment->p_vaddr;

        if (segment->p_type != PT_LOAD || offset >= segment->p_filesz || !(segment->p_flags & PF_R))
            continue;
        if (!image->file)
            return bytes_over((void *)(image->bias + address), segment->p_filesz - offset, address);

        struct bytes file =
            bytes_from(bytes_over(image->file, image->file_size, 0), segment->p_offset);
        struct bytes content = bytes_take(&file, segment->p_filesz);

        content.address = segment->p_vaddr;
        return bytes_from(content, offset);
    }
    return bytes_over(NULL, 0, address);
}

static bool starts_with_string(struct bytes text, const char *string)
{
    do {
        if (bytes_u8(&text) != (uint8_t)*string)
            return false;
    } while (*string++ != '\0');
    return !text.failed;
}

bool sfc_image_find_eh_frame(const struct loaded_image *image, uint64_t *address, uint64_t *size)
{
    const Elf64_Ehdr *header = (const void *)image->file;

    if (!header || image->header_count == 0 || header->e_shentsize != sizeof(Elf64_Shdr) ||
        header->e_shoff % alignof(Elf64_Shdr) != 0 || header->e_shstrndx >= header->e_shnum)
        return false;

    struct bytes file = bytes_over(image->file, image->file_size, 0);
    struct bytes table = bytes_from(file, header->e_shoff);
    const Elf64_Shdr *sections =
        (const void *)bytes_skip(&table, header->e_shnum * sizeof(Elf64_Shdr));

    if (table.failed)
        return false;

    struct bytes names = bytes_from(file, sections[header->e_shstrndx].sh_offset);

    for (size_t index = 0; index < header->e_shnum; index++) {
        if (starts_with_string(bytes_from(names, sections[index].sh_name), ".eh_frame")) {
            *address = sections[index].sh_addr;
            *size = sections[index].sh_size;
            return sections[index].sh_flags & SHF_ALLOC;
        }
    }
    return false;
}

void sfc_image_notes(const struct loaded_image *image, struct module_notes *notes)
{
    *notes = (struct module_notes){0};
    for (size_t index = 0; index < image->header_count; index++) {
        const Elf64_Phdr *segment = &image->headers[index];

        if (segment->p_type == PT_NOTE) {
            struct bytes rest = sfc_image_bytes(image, segment->p_vaddr);

            sfc_read_notes(bytes_take(&rest, segment->p_filesz), notes);
        }
    }
}
