/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the files for AArch64 share. */
#ifndef INSPECT_FIBERS_AARCH64_H
#define INSPECT_FIBERS_AARCH64_H

#include "inspect/fibers/contexts.h"

/* DWARF's numbers for the registers that a context keeps, which are x19 to x30 and sp. */
enum {
    SAVED_X19 = 19,
    SAVED_X30 = 30,
    SAVED_SP = 31,
};

enum {
    INSTRUCTION_SIZE = 4
};

/* How jump_fcontext and ontop_fcontext begin. */
#define FCONTEXT_MAKE_ROOM 0xd102c3ffU   /* sub sp, sp, #0xb0 */
#define FCONTEXT_SAVE_FLOATS 0x6d0027e8U /* stp d8, d9, [sp] */

#define RETURN 0xd65f03c0U

extern const struct context_type aarch64_ucontext, aarch64_fcontext;

/* 0, which is no instruction, where there is no code. */
uint32_t aarch64_word_at(const struct program *program, uint64_t address);

#endif
