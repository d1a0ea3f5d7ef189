/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/image/image.h"

#include <elfutils/libdwelf.h>
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "finish/decode/decoder.h"
#include "finish/image/listings.h"
#include "support/debug-file.h"

static bool fits(const struct image *image, uint64_t offset, uint64_t size)
{
    return offset <= image->size && size <= image->size - offset;
}

static bool map_file(struct image *image, struct problem *problem)
{
    struct stat status;

    if (stat(image->path, &status) != 0 || access(image->path, R_OK) != 0)
        return fail(problem, "%s", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fail(problem, "not a regular file");
    image->elf = elf_map_file(image->path);
    if (!image->elf || !gelf_getehdr(image->elf, &image->header))
        return fail(problem, "not an ELF file, or a truncated one");
    image->bytes = (const uint8_t *)elf_rawfile(image->elf, &image->size);
    if (image->header.e_type != ET_EXEC && image->header.e_type != ET_DYN)
        return fail(problem, "not an executable or a shared library; give the linked file");
    return true;
}

static bool read_headers(struct image *image, struct problem *problem)
{
    const GElf_Ehdr *file = &image->header;
    bool is_whole = fits(image, file->e_phoff, file->e_phnum * file->e_phentsize) &&
                    fits(image, file->e_shoff, file->e_shnum * file->e_shentsize);
    GElf_Phdr segment;
    GElf_Shdr header;

    for (int i = 0; is_whole && i < file->e_phnum; i++) {
        is_whole = gelf_getphdr(image->elf, i, &segment) &&
                   (segment.p_type != PT_LOAD || segment.p_filesz == 0 ||
                    fits(image, segment.p_offset, segment.p_filesz));
        if (is_whole)
            VECTOR_PUSH(&image->segments, segment);
    }
    for (Elf_Scn *section = NULL; is_whole && (section = elf_nextscn(image->elf, section));) {
        is_whole = gelf_getshdr(section, &header) &&
                   (header.sh_type == SHT_NOBITS || fits(image, header.sh_offset, header.sh_size));
    }
    return is_whole || fail(problem, "the file is truncated or damaged; link or copy it again");
}

static void read_debug_information(struct image *image)
{
    image->has_symbol_table = list_symbols(image, image->elf, SHT_SYMTAB);
    image->elf_for_dwarf = elf_map_file(image->path);
    if (image->elf_for_dwarf)
        image->dwarf = dwarf_begin_elf(image->elf_for_dwarf, DWARF_C_READ, NULL);
    if (!image->has_symbol_table || !image->dwarf)
        image->debug_elf = debug_file_find(&(struct debug_search){0}, image->elf, image->path);
    if (image->debug_elf && !image->has_symbol_table)
        image->has_symbol_table = list_symbols(image, image->debug_elf, SHT_SYMTAB);
    if (image->debug_elf && !image->dwarf)
        image->dwarf = dwarf_begin_elf(image->debug_elf, DWARF_C_READ, NULL);
    if (!image->has_symbol_table)
        list_symbols(image, image->elf, SHT_DYNSYM);
    image->dwarf_index = dwarf_index_new(image->dwarf);
}

bool image_open(struct image *image, const char *path, struct problem *problem)
{
    *image = (struct image){.path = path};
    if (!map_file(image, problem) || !read_headers(image, problem))
        return false;

    ssize_t build_id_size = dwelf_elf_gnu_build_id(image->elf, (const void **)&image->build_id);
    GElf_Shdr eh_frame;

    image->build_id_size = build_id_size > 0 ? build_id_size : 0;
    if (image_section(image, ".eh_frame", &eh_frame) && eh_frame.sh_type != SHT_NOBITS) {
        image->eh_frame_address = eh_frame.sh_addr;
        image->eh_frame_size = eh_frame.sh_size;
    }
    read_debug_information(image);
    if (image_is_supported(image)) {
        list_functions(image);
        list_relocations(image);
    }
    return true;
}

void image_close(struct image *image)
{
    dwarf_index_free(image->dwarf_index);
    dwarf_end(image->dwarf);
    elf_end(image->debug_elf);
    elf_end(image->elf_for_dwarf);
    elf_end(image->elf);
    VECTOR_FREE(&image->segments);
    VECTOR_FREE(&image->symbols);
    VECTOR_FREE(&image->tls_symbols);
    VECTOR_FREE(&image->functions);
    VECTOR_FREE(&image->relocations);
    *image = (struct image){0};
}

bool image_is_supported(const struct image *image)
{
    return image->header.e_ident[EI_CLASS] == ELFCLASS64 &&
           image->header.e_ident[EI_DATA] == ELFDATA2LSB &&
           architecture_for(image->header.e_machine);
}

Elf_Scn *image_section(const struct image *image, const char *name, GElf_Shdr *header)
{
    size_t names;

    if (elf_getshdrstrndx(image->elf, &names) != 0)
        return NULL;
    for (Elf_Scn *section = NULL; (section = elf_nextscn(image->elf, section));) {
        const char *found =
            gelf_getshdr(section, header) ? elf_strptr(image->elf, names, header->sh_name) : NULL;

        if (found && strcmp(found, name) == 0)
            return section;
    }
    return NULL;
}

struct eh_frame image_eh_frame(const struct image *image)
{
    struct bytes rest = image_cursor_at(image, image->eh_frame_address);

    return (struct eh_frame){
        .section = bytes_take(&rest, image->eh_frame_size),
        .machine = image->header.e_machine,
    };
}

const uint8_t *image_bytes_at(const struct image *image, uint64_t address, size_t *available)
{
    VECTOR_FOR_EACH (segment, &image->segments) {
        uint64_t offset = address - segment->p_vaddr;

        if (segment->p_type == PT_LOAD && offset < segment->p_filesz) {
            *available = segment->p_filesz - offset;
            return image->bytes + segment->p_offset + offset;
        }
    }
    *available = 0;
    return NULL;
}

struct bytes image_cursor_at(const struct image *image, uint64_t address)
{
    size_t available;
    const uint8_t *bytes = image_bytes_at(image, address, &available);

    return bytes_over(bytes, available, address);
}

bool image_pointer_at(const struct image *image, uint64_t address, uint64_t *value)
{
    const struct relocation *relocation = image_relocation_at(image, address);

    if (relocation) {
        const struct architecture *architecture = architecture_for(image->header.e_machine);

        *value = relocation->definition + relocation->addend;
        return relocation->definition || relocation->type == architecture->relative_relocation;
    }

    struct bytes bytes = image_cursor_at(image, address);

    *value = bytes_u64(&bytes);
    return !bytes.failed;
}

uint64_t image_code_size(const struct image *image)
{
    uint64_t size = 0;

    VECTOR_FOR_EACH (segment, &image->segments) {
        if (segment->p_type == PT_LOAD && (segment->p_flags & PF_X))
            size += segment->p_memsz;
    }
    return size;
}

const struct function *image_function_containing(const struct image *image, uint64_t address)
{
    const struct function *function = VECTOR_FLOOR(&image->functions, address);

    return function && address < function->end ? function : NULL;
}

const struct symbol *image_symbol_at(const struct image *image, uint64_t address)
{
    const struct symbol *symbol = VECTOR_FLOOR(&image->symbols, address);

    return symbol && symbol->address == address ? symbol : NULL;
}

const struct relocation *image_relocation_at(const struct image *image, uint64_t address)
{
    const struct relocation *relocation = VECTOR_FLOOR(&image->relocations, address);

    return relocation && relocation->address == address ? relocation : NULL;
}
