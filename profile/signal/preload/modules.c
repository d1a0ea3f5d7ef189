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
#include <sys/syscall.h>
#include <unistd.h>

#include "libsframe-coro/memory/self.h"

static char program_path[PATH_MAX];

const char *modules_note_program(void)
{
    if (readlink("/proc/self/exe", program_path, sizeof program_path - 1) < 0)
        strcpy(program_path, "[program]");
    return program_path;
}

static struct bytes build_id_at(uint64_t address)
{
    struct loaded_image image;
    struct module_notes notes = {0};

    if (sfc_self_find_image(address, &image))
        sfc_image_notes(&image, &notes);
    if (!notes.build_id || notes.build_id_size > CHANNEL_BUILD_ID_MAX)
        return bytes_over("", 0, 0);
    return bytes_over(notes.build_id, notes.build_id_size, 0);
}

/* FNV-1a, made odd because 0 marks a free entry. */
static uint64_t identity_of(const char *name, struct bytes build_id)
{
    const uint64_t prime = 0x100000001b3;
    uint64_t hash = 0xcbf29ce484222325;

    for (; *name; name++)
        hash = (hash ^ (uint8_t)*name) * prime;
    for (size_t i = 0; i < build_id.left; i++)
        hash = (hash ^ build_id.at[i]) * prime;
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
            memcpy(entry->build_id, build_id.at, build_id.left);
            entry->build_id_size = build_id.left;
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
    return object->dlfo_link_map->l_name[0] ? object->dlfo_link_map->l_name : program_path;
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
        finder->module = publish(finder->channel, name_of(&object), build_id_at(address));
    }
    return (struct sample_frame){.module = finder->module, .address = address - finder->bias};
}
