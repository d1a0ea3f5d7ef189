/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "binary/image.h"

#include <elfutils/libdwelf.h>
#include <libiberty/libiberty.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "binary/compressed.h"
#include "binary/read-failure.h"

const char *image_section_name(const struct image *image, Elf_Scn *section)
{
    return elf_section_name(image->elf, section);
}

Elf_Scn *image_section(const struct image *image, const char *name, GElf_Shdr *header)
{
    return elf_section_named(image->elf, name, header);
}

void image_init(struct image *image, Elf *elf, const char *path)
{
    GElf_Phdr segment;
    GElf_Shdr eh_frame;

    *image = (struct image){.path = path, .elf = elf};
    gelf_getehdr(elf, &image->header);
    image->machine = machine_for(image->header.e_machine);
    if (!elf)
        return;
    image->bytes = (const uint8_t *)elf_rawfile(elf, &image->size);
    for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
        VECTOR_PUSH(&image->segments, segment);
    image->build_id_size = elf_build_id(elf, &image->build_id);
    if (image_section(image, ".eh_frame", &eh_frame) && eh_frame.sh_type != SHT_NOBITS) {
        image->eh_frame_address = eh_frame.sh_addr;
        image->eh_frame_size = eh_frame.sh_size;
    }
}

void image_close(struct image *image)
{
    image_view_close(image);
    elf_end(image->shared_elf);
    elf_end(image->debug_elf);
    elf_end(image->elf_for_dwarf);
    elf_end(image->elf);
    if (image->dwarf_file)
        fclose(image->dwarf_file);
    VECTOR_FOR_EACH (buffer, &image->decompressed)
        free(*buffer);
    VECTOR_FREE(&image->decompressed);
    VECTOR_FREE(&image->segments);
    VECTOR_FREE(&image->symbols);
    VECTOR_FREE(&image->tls_symbols);
    VECTOR_FREE(&image->clones);
    VECTOR_FREE(&image->functions);
    VECTOR_FREE(&image->relocations);
    *image = (struct image){0};
}

static bool fits(const struct image *image, uint64_t offset, uint64_t size)
{
    return offset <= image->size && size <= image->size - offset;
}

bool image_has_its_segments(const struct image *image)
{
    const GElf_Ehdr *file = &image->header;
    bool has_all = image->segments.count >= file->e_phnum &&
                   fits(image, file->e_phoff, file->e_phnum * file->e_phentsize);

    VECTOR_FOR_EACH (segment, &image->segments) {
        if (segment->p_type == PT_LOAD && segment->p_filesz > 0)
            has_all &= fits(image, segment->p_offset, segment->p_filesz);
    }
    return has_all;
}

bool image_is_whole(const struct image *image)
{
    const GElf_Ehdr *file = &image->header;
    bool is_whole = image_has_its_segments(image) &&
                    fits(image, file->e_shoff, file->e_shnum * file->e_shentsize);
    GElf_Shdr header;

    for (Elf_Scn *section = NULL; is_whole && (section = elf_nextscn(image->elf, section));) {
        is_whole = gelf_getshdr(section, &header) &&
                   (header.sh_type == SHT_NOBITS || fits(image, header.sh_offset, header.sh_size));
    }
    return is_whole;
}

static bool has_dwarf(Elf *elf)
{
    GElf_Shdr header;

    return (elf_section_named(elf, ".debug_info", &header) ||
            elf_section_named(elf, ".zdebug_info", &header)) &&
           header.sh_type != SHT_NOBITS && header.sh_size > 0;
}

void image_find_debug_file(struct image *image)
{
    GElf_Shdr header;

    if (!has_dwarf(image->elf) || !image_section(image, ".symtab", &header))
        image->debug_elf = debug_file_find(&image->search, image->elf, image->path);
}

/* libdw inflates every debug section at once; hide, in our private mapping, those for variables. */
static void hide_variable_sections(Elf *elf)
{
    static const char *const unneeded[] = {".debug_loc", ".debug_loclists", ".debug_macro"};
    GElf_Shdr header;

    for (size_t i = 0; i < ARRAY_SIZE(unneeded); i++) {
        Elf_Scn *section = elf_section_named(elf, unneeded[i], &header);

        header.sh_type = SHT_NOBITS;
        if (section)
            gelf_update_shdr(section, &header);
    }
}

static void decompress_sections(struct image *image, Elf *elf)
{
    static const char *const needed[] = {
        ".debug_info",   ".debug_types",    ".debug_abbrev", ".debug_addr",
        ".debug_line",   ".debug_line_str", ".debug_loc",    ".debug_loclists",
        ".debug_ranges", ".debug_rnglists", ".debug_str",    ".debug_str_offsets",
    };
    GElf_Shdr header;
    void *buffer;

    for (size_t i = 0; i < ARRAY_SIZE(needed); i++) {
        const char *cause =
            section_decompress(elf, elf_section_named(elf, needed[i], &header), &buffer);

        if (buffer)
            VECTOR_PUSH(&image->decompressed, buffer);
        if (cause)
            read_failure_note("%s of %s cannot be decompressed (%s); link or copy it again",
                              needed[i], image->path, cause);
    }
}

/*
 * After -fdebug-prefix-map, a .dwo file has only a relative path. libdw then looks beside the
 * program, which it finds by an open descriptor. All split DWARF has .debug_addr.
 */
static void reopen_for_split_units(struct image *image)
{
    enum {
        COMPARED_SIZE = 1024 /* the headers and the build ID */
    };
    GElf_Shdr header;
    struct stat status;
    size_t size;

    if (!image_section(image, ".debug_addr", &header) || stat(image->path, &status) != 0 ||
        !S_ISREG(status.st_mode))
        return;
    image->dwarf_file = fopen(image->path, "re");
    if (!image->dwarf_file)
        return;

    Elf *elf = elf_begin(fileno(image->dwarf_file), ELF_C_READ_MMAP_PRIVATE, NULL);
    const char *bytes = elf_rawfile(elf, &size);
    bool is_same =
        bytes && size == image->size && memcmp(bytes, image->bytes, MIN(size, COMPARED_SIZE)) == 0;

    elf_end(is_same ? image->elf_for_dwarf : elf);
    if (is_same)
        image->elf_for_dwarf = elf;
}

static Dwarf *open_dwarf(Elf *elf)
{
    Dwarf *dwarf = elf ? dwarf_begin_elf(elf, DWARF_C_READ, NULL) : NULL;

    if (!dwarf && has_dwarf(elf))
        read_failure_note_libdw();
    return dwarf;
}

static void finish_opening_dwarf(struct image *image)
{
    image->shared_dwarf = open_dwarf(image->shared_elf);
    if (image->dwarf && image->shared_dwarf)
        dwarf_setalt(image->dwarf, image->shared_dwarf);
    image->dwarf_index = dwarf_index_new(image->dwarf);
}

void image_read_dwarf(struct image *image, bool needs_variables)
{
    reopen_for_split_units(image);

    Elf *own = image->elf_for_dwarf ? image->elf_for_dwarf : image->elf;
    Elf *elf = image->debug_elf && !has_dwarf(image->elf) ? image->debug_elf : own;
    const char *name;
    const void *id;

    if (!needs_variables)
        hide_variable_sections(elf);
    decompress_sections(image, elf);
    image->dwarf = open_dwarf(elf);

    /* libdw would look for dwz's shared file itself, but not in the user's directories. */
    ssize_t size = image->dwarf ? dwelf_dwarf_gnu_debugaltlink(image->dwarf, &name, &id) : 0;

    if (size > 0)
        image->shared_elf = debug_file_shared(&image->search, name, id, size);
    decompress_sections(image, image->shared_elf);
    finish_opening_dwarf(image);
    if (size > 0 && !dwarf_getalt(image->dwarf))
        read_failure_note("dwz moved part of the debug information of %s to %s, which is missing; "
                          "install that file",
                          image->path, name);
}

struct image image_view_open(const struct image *image)
{
    struct image view = *image;

    view.dwarf = open_dwarf(dwarf_getelf(image->dwarf));
    finish_opening_dwarf(&view);
    return view;
}

void image_view_close(struct image *view)
{
    dwarf_index_free(view->dwarf_index);
    dwarf_end(view->dwarf);
    dwarf_end(view->shared_dwarf);
}

const uint8_t *image_bytes_at(const struct image *image, uint64_t address, size_t *available)
{
    VECTOR_FOR_EACH (segment, &image->segments) {
        uint64_t offset = address - segment->p_vaddr;

        if (segment->p_type == PT_LOAD && offset < segment->p_filesz &&
            fits(image, segment->p_offset, offset + 1)) {
            *available = MIN(segment->p_filesz, image->size - segment->p_offset) - offset;
            return image->bytes + segment->p_offset + offset;
        }
    }
    *available = 0;
    return NULL;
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
