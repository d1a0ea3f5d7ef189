/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A module is known by its name and build ID, read afresh for each trace. Nothing is cached by
 * address, so a library that takes the place of an unloaded one is never mistaken for it.
 */
#include "profile/signal/preload/modules.h"

#include <string.h>

#include "hooks/markup/module.h"

static char program_path[PATH_MAX];

const char *modules_note_program(void)
{
    sfc_module_path("", program_path);
    return program_path;
}

/* FNV-1a, made odd because 0 marks a free entry. */
static uint64_t identity_of(const char *name, const struct module_identity *module)
{
    const uint64_t prime = 0x100000001b3;
    uint64_t hash = 0xcbf29ce484222325;

    for (; *name; name++)
        hash = (hash ^ (uint8_t)*name) * prime;
    for (size_t i = 0; i < module->build_id_size; i++)
        hash = (hash ^ module->build_id[i]) * prime;
    return hash | 1;
}

/* Finds or makes the channel's entry. A full table gives SAMPLE_NO_MODULE. */
static unsigned publish(struct channel *channel, const struct module_identity *module)
{
    const char *name = module->name[0] ? module->name : program_path;
    uint64_t identity = identity_of(name, module);

    for (unsigned probe = 0; probe < CHANNEL_MODULES; probe++) {
        unsigned position = (identity / 2 + probe) % CHANNEL_MODULES;
        struct channel_module *entry = &channel->modules[position];
        uint64_t found = entry->identity;

        if (found == 0 && atomic_compare_exchange_strong(&entry->identity, &found, identity)) {
            sfc_module_path(name, entry->path);
            memcpy(entry->build_id, module->build_id, module->build_id_size);
            entry->build_id_size = module->build_id_size;
            entry->is_ready = true;
            return position + 1;
        }
        if (found == identity)
            return position + 1;
    }
    return SAMPLE_NO_MODULE;
}

struct sample_frame modules_locate(void *data, uint64_t address)
{
    struct module_finder *finder = data;

    if (address < finder->start || address >= finder->end) {
        struct module_identity module;

        if (!sfc_identify_module(address, &module))
            return (struct sample_frame){.module = SAMPLE_NO_MODULE};
        if (module.build_id_size > CHANNEL_BUILD_ID_MAX)
            module.build_id_size = 0;
        finder->start = module.start;
        finder->end = module.end;
        finder->bias = module.image.bias;
        finder->module = publish(finder->channel, &module);
    }
    return (struct sample_frame){.module = finder->module, .address = address - finder->bias};
}
