/* SPDX-License-Identifier: GPL-3.0-or-later */
/* How running code can find a global or thread-local variable of the image. */
#ifndef FINISH_DESCRIBE_GLOBALS_H
#define FINISH_DESCRIBE_GLOBALS_H

#include "binary/symbols.h"
#include "libsframe-coro/formats/coro-format.h"

/* The members of coro_anchor that give a variable's address. */
struct global_access {
    enum coro_origin origin;
    uint64_t address;
    int32_t tls_offset;
    bool is_indirect; /* the origin is the word in which the dynamic loader puts the address */
};

/* By qualified name, less any anonymous namespace. Fails if there are none, or several. */
bool global_find(const struct image *image, const char *name, struct global_access *access);

/* The place of the variable's definition, even if another module may interpose its own. */
const struct symbol *global_definition(const struct image *image, const char *name);

#endif
