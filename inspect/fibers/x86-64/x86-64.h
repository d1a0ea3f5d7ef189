/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the files for x86-64 share. */
#ifndef INSPECT_FIBERS_X86_64_H
#define INSPECT_FIBERS_X86_64_H

#include "inspect/fibers/contexts.h"

/* DWARF's numbers for the registers that a context keeps. */
enum saved_register {
    SAVED_RBX = 3,
    SAVED_RBP = 6,
    SAVED_RSP = 7,
    SAVED_R12 = 12,
    SAVED_R13,
    SAVED_R14,
    SAVED_R15,
    SAVED_LIMIT
};

extern const struct context_type x86_64_ucontext, x86_64_fcontext;

#endif
