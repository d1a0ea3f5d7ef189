/* SPDX-License-Identifier: MIT */
/* The few instructions that tell something about code which has no unwind table. */
#ifndef ARCH_INSTRUCTION_H
#define ARCH_INSTRUCTION_H

#include <stdbool.h>
#include <stdint.h>

enum instruction_kind {
    INSTRUCTION_UNKNOWN,
    INSTRUCTION_PROLOGUE, /* it may grow the stack and store registers, and does not branch */
    INSTRUCTION_CALL,
    INSTRUCTION_JUMP,
};

enum {
    MAX_INSTRUCTION_SIZE = 8, /* of those that are decoded */
    /* Beside DWARF's numbers. */
    REGISTER_NONE = UINT8_MAX,
    REGISTER_NEXT_PC = UINT8_MAX - 1,
};

/* base + (index << shift) + displacement, or the word at that address. */
struct operand {
    int32_t displacement;
    uint8_t base;
    uint8_t index;
    uint8_t shift;
    bool is_loaded;
};

struct instruction {
    uint8_t kind;
    uint8_t size;
    uint8_t stored_count;
    uint8_t stored[2];    /* registers, in neighbouring words... */
    int32_t store_offset; /* ...from the stack pointer once it has moved */
    int32_t growth;
    struct operand target;
};

/* Each takes the bytes at an instruction, the first lowest. */
struct instruction sfc_decode_x86_64(uint64_t bytes);
struct instruction sfc_decode_aarch64(uint64_t bytes);

enum {
    PLT_ALIGNMENT = 16,
    PLT_WINDOW = 40,
};

/*
 * Each takes PLT_WINDOW bytes from a multiple of PLT_ALIGNMENT. If the instruction at `offset` is
 * part of a PLT entry, it returns how many bytes the entry has pushed by then; otherwise -1.
 */
int sfc_pushed_by_plt_x86_64(const uint8_t *code, unsigned offset);
int sfc_pushed_by_plt_aarch64(const uint8_t *code, unsigned offset);

#endif
