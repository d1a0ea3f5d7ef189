/* SPDX-License-Identifier: MIT */
/* The loaded file that holds an address, as a reader outside the process can find it again. */
#ifndef HOOKS_MARKUP_MODULE_H
#define HOOKS_MARKUP_MODULE_H

#include <limits.h>

#include "libsframe-coro/native/image.h"

struct module_identity {
    uint64_t start; /* of a range around the address that is all in this module */
    uint64_t end;
    struct loaded_image image;
    const char *name;        /* as the loader has it; empty for the program */
    const uint8_t *build_id; /* never null */
    size_t build_id_size;    /* 0 if it has none */
};

/* Both are async-signal-safe. */
bool sfc_identify_module(uint64_t address, struct module_identity *module);

/* Makes a module's name absolute, unless the program has moved away from where that held. */
void sfc_module_path(const char *name, char path[PATH_MAX]);

#endif
