/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A module is known by its name and build ID, read afresh for each trace. Nothing is cached by
 * address, so a library that takes the place of an unloaded one is never mistaken for it.
 */
#include "profile/signal/preload/modules.h"

#include <dlfcn.h>
#include <link.h>
#include <string.h>
#include <sys/auxv.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <unistd.h>

struct bytes {
    const void *start;
    size_t size;
};

static char program_path[PATH_MAX];

const char *modules_note_program(void)
{
    if (readlink("/proc/self/exe", program_path, sizeof program_path - 1) < 0)
        strcpy(program_path, "[program]");
    return program_path;
}

static struct bytes build_id_in(const Elf64_Phdr *notes, uintptr_t bias)
{
    size_t alignment = MAX(notes->p_align, sizeof(Elf64_Word));
    const char *start = (const char *)(bias + notes->p_vaddr);

    for (size_t offset = 0; offset + sizeof(Elf64_Nhdr) <= notes->p_filesz;) {
        const Elf64_Nhdr *note = (const Elf64_Nhdr *)(start + offset);
        size_t content = roundup(offset + sizeof *note + note->n_namesz, alignment);

        if (content + note->n_descsz > notes->p_filesz)
            break;
        if (note->n_type == NT_GNU_BUILD_ID && note->n_namesz == sizeof ELF_NOTE_GNU &&
            memcmp(note + 1, ELF_NOTE_GNU, sizeof ELF_NOTE_GNU) == 0 &&
            note->n_descsz <= CHANNEL_BUILD_ID_MAX)
            return (struct bytes){start + content, note->n_descsz};
        offset = roundup(content + note->n_descsz, alignment);
    }
    return (struct bytes){"", 0};
}

static bool is_program(const struct dl_find_object *object)
{
    return object->dlfo_link_map->l_name[0] == '\0';
}

/* A library's are trusted only in its first page, which is sure to be mapped. */
static const Elf64_Phdr *program_headers(const struct dl_find_object *object, size_t *count)
{
    if (is_program(object)) {
        *count = getauxval(AT_PHNUM);
        return (const Elf64_Phdr *)getauxval(AT_PHDR);
    }

    const Elf64_Ehdr *file = object->dlfo_map_start;
    bool is_in_reach = memcmp(file->e_ident, ELFMAG, SELFMAG) == 0 &&
                       file->e_phoff + file->e_phnum * sizeof(Elf64_Phdr) <= (size_t)getpagesize();

    *count = is_in_reach ? file->e_phnum : 0;
    return (const Elf64_Phdr *)((const char *)file + file->e_phoff);
}

static struct bytes build_id_of(const struct dl_find_object *object)
{
    size_t count;
    const Elf64_Phdr *headers = program_headers(object, &count);
    struct bytes id = {"", 0};

    for (size_t i = 0; i < count && id.size == 0; i++) {
        if (headers[i].p_type == PT_NOTE)
            id = build_id_in(&headers[i], object->dlfo_link_map->l_addr);
    }
    return id;
}

/* FNV-1a, made odd because 0 marks a free entry. */
static uint64_t identity_of(const char *name, struct bytes build_id)
{
    const uint64_t prime = 0x100000001b3;
    uint64_t hash = 0xcbf29ce484222325;

    for (; *name; name++)
        hash = (hash ^ (uint8_t)*name) * prime;
    for (size_t i = 0; i < build_id.size; i++)
        hash = (hash ^ ((const uint8_t *)build_id.start)[i]) * prime;
    return hash | 1;
}

/* A relative name that the program has since moved away from is left to the recorder. */
static void write_path(char path[PATH_MAX], const char *name)
{
    size_t size = strnlen(name, PATH_MAX - 1) + 1;

    if (name[0] != '/') {
        long directory_size = syscall(SYS_getcwd, path, PATH_MAX - size);

        if (directory_size > 0) {
            path[directory_size - 1] = '/';
            memcpy(path + directory_size, name, size);
            if (access(path, F_OK) == 0)
                return;
        }
    }
    memcpy(path, name, size - 1);
    path[size - 1] = '\0';
}

/* Finds or makes the channel's entry. A full table gives SAMPLE_NO_MODULE. */
static unsigned publish(struct channel *channel, const char *name, struct bytes build_id)
{
    uint64_t identity = identity_of(name, build_id);

    for (unsigned probe = 0; probe < CHANNEL_MODULES; probe++) {
        unsigned position = (identity / 2 + probe) % CHANNEL_MODULES;
        struct channel_module *entry = &channel->modules[position];
        uint64_t found = entry->identity;

        if (found == 0 && atomic_compare_exchange_strong(&entry->identity, &found, identity)) {
            write_path(entry->path, name);
            memcpy(entry->build_id, build_id.start, build_id.size);
            entry->build_id_size = build_id.size;
            entry->is_ready = true;
            return position + 1;
        }
        if (found == identity)
            return position + 1;
    }
    return SAMPLE_NO_MODULE;
}

static const char *name_of(const struct dl_find_object *object)
{
    if ((uintptr_t)object->dlfo_map_start == getauxval(AT_SYSINFO_EHDR))
        return CHANNEL_VDSO;
    return is_program(object) ? program_path : object->dlfo_link_map->l_name;
}

struct sample_frame modules_locate(void *data, uint64_t address)
{
    struct module_finder *finder = data;

    if (address < finder->start || address >= finder->end) {
        struct dl_find_object object;

        if (_dl_find_object((void *)address, &object) != 0)
            return (struct sample_frame){.module = SAMPLE_NO_MODULE};
        finder->start = (uintptr_t)object.dlfo_map_start;
        finder->end = (uintptr_t)object.dlfo_map_end;
        finder->bias = object.dlfo_link_map->l_addr;
        finder->module = publish(finder->channel, name_of(&object), build_id_of(&object));
    }
    return (struct sample_frame){.module = finder->module, .address = address - finder->bias};
}
