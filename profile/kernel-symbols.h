/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The names of the running kernel's functions. */
#ifndef PROFILE_KERNEL_SYMBOLS_H
#define PROFILE_KERNEL_SYMBOLS_H

#include <stdbool.h>

#include "support/vector.h"

/* The module that the kernel's frames are in. */
#define KERNEL_NAME "[kernel]"

struct kernel_symbol {
    uint64_t address; /* as a sample's frame holds it */
    char *name;
};

typedef VECTOR(struct kernel_symbol) kernel_symbol_list;

/* Whether the kernel lets this user see its addresses. */
bool kernel_symbols_are_readable(void);

/* By address. */
kernel_symbol_list kernel_symbols_read(void);
void kernel_symbols_free(kernel_symbol_list *symbols);

#endif
