/* SPDX-License-Identifier: MIT */
/* Finds bytes and notes in an ELF image by its program headers. */
#include "libsframe-coro/core/image.h"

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
