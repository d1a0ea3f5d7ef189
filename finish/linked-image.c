/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/linked-image.h"

#include "binary/clones.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool map_file(struct image *image, struct problem *problem)
{
    struct stat status;

    if (stat(image->path, &status) != 0 || access(image->path, R_OK) != 0)
        return fail(problem, "%s", strerror(errno));
    if (!S_ISREG(status.st_mode))
        return fail(problem, "not a regular file");
    image_init(image, elf_map_file(image->path), image->path);
    image->elf_for_dwarf = elf_map_file(image->path);
    return true;
}

static bool is_linked(const struct image *image, struct problem *problem)
{
    if (image->header.e_ident[EI_MAG0] != ELFMAG0)
        return fail(problem, "not an ELF file, or a truncated one");
    if (image->header.e_type != ET_EXEC && image->header.e_type != ET_DYN)
        return fail(problem, "not an executable or a shared library; give the linked file");
    return image_is_whole(image) ||
           fail(problem, "the file is truncated or damaged; link or copy it again");
}

static void list_functions(struct image *image)
{
    struct eh_frame eh_frame = image_eh_frame(image);
    size_t position = 0;
    enum format_status status;
    struct eh_fde fde;

    while ((status = sfc_eh_next_fde(&eh_frame, &position, &fde)) != FORMAT_NOT_FOUND) {
        size_t available;

        /* The FDE of discarded code may stay, with an address that is not in the image. */
        if (status != FORMAT_OK || fde.start == 0 ||
            !image_bytes_at(image, fde.start, &available) || fde.size > available)
            continue;
        VECTOR_PUSH(&image->functions,
                    (struct function){fde.start, fde.start + fde.size, fde.lsda, fde.offset});
    }
    VECTOR_SORT_BY_KEY(&image->functions);
}

bool image_open(struct image *image, const char *path, struct problem *problem)
{
    return image_open_with(image, path, NULL, problem);
}

bool image_open_with(struct image *image, const char *path, const char *const *debug_directories,
                     struct problem *problem)
{
    *image = (struct image){.path = path};
    if (!map_file(image, problem))
        return false;
    image->search.directories = debug_directories;
    return image_read_linked(image, problem);
}

bool image_read_linked(struct image *image, struct problem *problem)
{
    if (!is_linked(image, problem))
        return false;
    image_find_debug_file(image);
    image_read_symbols(image);
    image_read_clones(image);
    image_read_dwarf(image, true);
    if (image_is_supported(image)) {
        list_functions(image);
        image_read_relocations(image);
    }
    return true;
}

bool image_is_supported(const struct image *image)
{
    return image->header.e_ident[EI_CLASS] == ELFCLASS64 &&
           image->header.e_ident[EI_DATA] == ELFDATA2LSB && image->machine->note_object;
}

struct eh_frame image_eh_frame(const struct image *image)
{
    struct bytes rest = image_cursor_at(image, image->eh_frame_address);

    return (struct eh_frame){
        .section = bytes_take(&rest, image->eh_frame_size),
        .machine = image->header.e_machine,
    };
}

struct bytes image_file_bytes(const struct image *image, uint64_t offset, uint64_t size,
                              uint64_t address)
{
    struct bytes rest = bytes_from(bytes_over(image->bytes, image->size, address - offset), offset);
    bool is_big_endian = image->header.e_ident[EI_DATA] == ELFDATA2MSB;

    rest.swapped = is_big_endian != (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
    return bytes_take(&rest, size);
}

struct bytes image_section_bytes(const struct image *image, Elf_Scn *section)
{
    GElf_Shdr header;

    if (!gelf_getshdr(section, &header) || header.sh_type == SHT_NOBITS)
        return (struct bytes){0};
    return image_file_bytes(image, header.sh_offset, header.sh_size, header.sh_addr);
}

struct bytes image_cursor_at(const struct image *image, uint64_t address)
{
    size_t available;
    const uint8_t *bytes = image_bytes_at(image, address, &available);

    return bytes_over(bytes, available, address);
}

bool image_is_read_only(const struct image *image, uint64_t address)
{
    VECTOR_FOR_EACH (segment, &image->segments) {
        bool is_fixed = segment->p_type == PT_GNU_RELRO ||
                        (segment->p_type == PT_LOAD && !(segment->p_flags & PF_W));

        if (is_fixed && address - segment->p_vaddr < segment->p_filesz)
            return true;
    }
    return false;
}
