/* SPDX-License-Identifier: MIT */
/* The dynamic section of a loaded module: what it defines, needs and is bound to. */
#ifndef HOOKS_LOADER_MODULE_H
#define HOOKS_LOADER_MODULE_H

#include <link.h>
#include <stdbool.h>

struct loaded_module {
    const char *path;
    uintptr_t bias;
    const ElfW(Phdr) * segments;
    size_t segment_count;
    const ElfW(Dyn) * dynamic; /* null in a static program */
};

struct loaded_module sfc_loaded_module(const struct dl_phdr_info *info);

bool sfc_loaded_holds(const struct loaded_module *module, const void *address);

/* The default version of a function that the module exports, or null. */
void *sfc_loaded_function(const struct loaded_module *module, const char *name);

/* Whether `user` names `library` among those that it needs. */
bool sfc_loaded_needs(const struct loaded_module *user, const struct loaded_module *library);

/* Whether the loader has bound `user` to a function of `library` whose name starts so. */
bool sfc_loaded_is_bound(const struct loaded_module *user, const struct loaded_module *library,
                         const char *prefix);

#endif
