/* SPDX-License-Identifier: MIT */
/* Asks the dynamic loader what is at an address. */
#ifndef LINUX_LOADER_H
#define LINUX_LOADER_H

#include "libsframe-coro/native/image.h"

/* As the loader knows it, before anything of it has been read. */
struct loaded_object {
    uint64_t start;
    uint64_t end;
    uint64_t bias;
    const Elf64_Phdr *headers; /* NULL if they are to be found from `start` */
    size_t header_count;
    bool is_program;
    const void *link_map; /* or NULL */
};

bool sfc_loader_find(uint64_t address, struct loaded_object *object);

/* Whether it is known never to be unloaded. */
bool sfc_loader_is_permanent(const struct loaded_object *object);

#endif
