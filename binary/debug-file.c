/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The places are those of "Debugging Information in Separate Files" in gdb's manual. */
#include "binary/debug-file.h"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <libiberty/libiberty.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "binary/read-failure.h"
#include "support/text.h"
#include "support/vector.h"

#define SYSTEM_DEBUG_DIRECTORY "/usr/lib/debug"

/* What a candidate has to have: the build ID or, where there is none, the checksum. */
struct wanted {
    const uint8_t *id;
    size_t id_size;
    GElf_Word checksum;
};

typedef VECTOR(char *) path_list;

Elf *elf_map_file(const char *path)
{
    /* O_NONBLOCK, since a path from a core may name a FIFO by now. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);

    if (descriptor < 0)
        return NULL;
    elf_version(EV_CURRENT);

    Elf *elf = elf_begin(descriptor, ELF_C_READ_MMAP_PRIVATE, NULL);

    if (elf_kind(elf) != ELF_K_ELF || elf_cntl(elf, ELF_C_FDREAD) != 0) {
        elf_end(elf);
        elf = NULL;
    }
    close(descriptor);
    return elf;
}

const char *elf_section_name(Elf *elf, Elf_Scn *section)
{
    GElf_Shdr header;
    size_t names;
    bool is_sound = gelf_getshdr(section, &header) && elf_getshdrstrndx(elf, &names) == 0;
    const char *name = is_sound ? elf_strptr(elf, names, header.sh_name) : NULL;

    return name ? name : "";
}

Elf_Scn *elf_section_named(Elf *elf, const char *name, GElf_Shdr *header)
{
    Elf_Scn *section = elf_nextscn(elf, NULL);

    while (section && strcmp(elf_section_name(elf, section), name) != 0)
        section = elf_nextscn(elf, section);
    return gelf_getshdr(section, header) ? section : NULL;
}

size_t elf_build_id(Elf *elf, const uint8_t **id)
{
    ssize_t size = dwelf_elf_gnu_build_id(elf, (const void **)id);

    return size > 0 ? size : 0;
}

bool elf_has_build_id(Elf *elf, const void *id, size_t size)
{
    const uint8_t *own_id;

    return elf_build_id(elf, &own_id) == size && (size == 0 || memcmp(own_id, id, size) == 0);
}

static bool is_wanted(Elf *elf, const struct wanted *wanted)
{
    if (wanted->id_size)
        return elf_has_build_id(elf, wanted->id, wanted->id_size);

    size_t size;
    const char *bytes = elf_rawfile(elf, &size);

    return bytes && crc32_z(0, (const Bytef *)bytes, size) == wanted->checksum;
}

/* A truncated file has lost its section headers, which come last. */
static void note_if_unreadable(const char *path)
{
    Elf *elf = elf_map_file(path);

    if (!elf_nextscn(elf, NULL) && access(path, F_OK) == 0)
        read_failure_note("the debug file %s is %s; install it again", path,
                          access(path, R_OK) ? "not readable by this user"
                                             : "truncated or damaged");
    elf_end(elf);
}

/* Frees the list. */
static Elf *first_wanted(path_list *candidates, const struct wanted *wanted)
{
    Elf *found = NULL;

    VECTOR_FOR_EACH (path, candidates) {
        Elf *elf = found ? NULL : elf_map_file(*path);

        if (elf_nextscn(elf, NULL) && is_wanted(elf, wanted))
            found = elf;
        else
            elf_end(elf);
    }
    VECTOR_FOR_EACH (path, candidates) {
        if (!found)
            note_if_unreadable(*path);
        free(*path);
    }
    VECTOR_FREE(candidates);
    return found;
}

static void add_in_debug_directories(path_list *candidates, const struct debug_search *search,
                                     const char *name)
{
    for (const char *const *directory = search->directories; directory && *directory; directory++)
        VECTOR_PUSH(candidates, xasprintf("%s/%s", *directory, name));
    if (search->root)
        VECTOR_PUSH(candidates, xasprintf("%s" SYSTEM_DEBUG_DIRECTORY "/%s", search->root, name));
    VECTOR_PUSH(candidates, xasprintf(SYSTEM_DEBUG_DIRECTORY "/%s", name));
}

Elf *debug_file_by_build_id(const struct debug_search *search, const void *id, size_t size)
{
    if (size < 2)
        return NULL;

    char *digits = text_in_hex(id, size);
    char *name = xasprintf(".build-id/%.2s/%s.debug", digits, digits + 2);
    path_list candidates = {0};

    add_in_debug_directories(&candidates, search, name);
    free(name);
    free(digits);
    return first_wanted(&candidates, &(struct wanted){.id = id, .id_size = size});
}

Elf *debug_file_shared(const struct debug_search *search, const char *link, const void *id,
                       size_t size)
{
    Elf *found = debug_file_by_build_id(search, id, size);
    /* Debian names it from the root and RPM from the debug file, but both put it in this folder. */
    const char *name = strstr(link, "/.dwz/");
    path_list candidates = {0};

    if (found || !name)
        return found;
    add_in_debug_directories(&candidates, search, name + 1);
    return first_wanted(&candidates, &(struct wanted){.id = id, .id_size = size});
}

static Elf *find_by_link(const struct debug_search *search, const char *path, const char *link,
                         const struct wanted *wanted)
{
    const char *root = search->root ? search->root : "";
    int directory_length = (int)(lbasename(path) - path);
    char *beside = xasprintf("%.*s%s", directory_length, path, link);
    path_list candidates = {0};

    if (strcmp(beside, path) != 0)
        VECTOR_PUSH(&candidates, xasprintf("%s%s", root, beside));
    VECTOR_PUSH(&candidates, xasprintf("%s%.*s.debug/%s", root, directory_length, path, link));
    add_in_debug_directories(&candidates, search, beside);
    add_in_debug_directories(&candidates, search, link);
    free(beside);
    return first_wanted(&candidates, wanted);
}

Elf *debug_file_find(const struct debug_search *search, Elf *elf, const char *path)
{
    struct wanted wanted = {0};

    wanted.id_size = elf_build_id(elf, &wanted.id);

    Elf *found = debug_file_by_build_id(search, wanted.id, wanted.id_size);
    const char *link = dwelf_elf_gnu_debuglink(elf, &wanted.checksum);

    return found || !link ? found : find_by_link(search, path, link, &wanted);
}
