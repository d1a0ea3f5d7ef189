/* SPDX-License-Identifier: MIT */
/* Recognises AArch64's calls, prologues and PLT entries. */
#include "libsframe-coro/arch/instruction.h"

enum {
    INSTRUCTION_SIZE = 4,
    REGISTER_SIZE = 8,
    MAX_PLT_ENTRY_SIZE = 24,
};

/* Each is the bits that count, then their value. */
#define HINT 0xfffff01f, 0xd503201f
#define MOV_REGISTER 0xffe0ffe0, 0xaa0003e0
#define MOV_X29_SP 0xffffffff, 0x910003fd
#define SUB_SP 0xff8003ff, 0xd10003ff
#define STP_AT_SP 0xffc003e0, 0xa90003e0
#define STP_PUSH 0xffc003e0, 0xa98003e0
#define STR_PUSH 0xffe00fe0, 0xf8000fe0
#define BL 0xfc000000, 0x94000000
#define BLR 0xfefff000, 0xd63f0000 /* with or without authentication */
#define BR_X17 0xffffffff, 0xd61f0220

static bool matches(uint32_t word, uint32_t mask, uint32_t value)
{
    return (word & mask) == value;
}

static uint32_t field(uint32_t word, unsigned lowest, unsigned width)
{
    return word >> lowest & ((1U << width) - 1);
}

static int32_t signed_field(uint32_t word, unsigned lowest, unsigned width)
{
    return (int32_t)(word << (32 - lowest - width)) >> (32 - width);
}

struct instruction sfc_decode_aarch64(uint64_t bytes)
{
    uint32_t word = bytes;
    int32_t pair_offset = signed_field(word, 15, 7) * REGISTER_SIZE;
    struct instruction instruction = {
        .kind = INSTRUCTION_PROLOGUE,
        .size = INSTRUCTION_SIZE,
        .stored = {field(word, 0, 5), field(word, 10, 5)},
        .target = {.base = field(word, 5, 5), .index = REGISTER_NONE},
    };

    if (matches(word, SUB_SP)) {
        instruction.growth = field(word, 10, 12) << (field(word, 22, 1) ? 12 : 0);
    } else if (matches(word, STP_AT_SP)) {
        instruction.stored_count = 2;
        instruction.store_offset = pair_offset;
    } else if (matches(word, STP_PUSH)) {
        instruction.stored_count = 2;
        instruction.growth = -pair_offset;
    } else if (matches(word, STR_PUSH)) {
        instruction.stored_count = 1;
        instruction.growth = -signed_field(word, 12, 9);
    } else if (matches(word, BL)) {
        instruction.kind = INSTRUCTION_CALL;
        instruction.target.base = REGISTER_NEXT_PC;
        instruction.target.displacement = (signed_field(word, 0, 26) - 1) * INSTRUCTION_SIZE;
    } else if (matches(word, BLR)) {
        instruction.kind = INSTRUCTION_CALL;
    } else if (!matches(word, HINT) && !matches(word, MOV_REGISTER) && !matches(word, MOV_X29_SP)) {
        instruction.kind = INSTRUCTION_UNKNOWN;
    }
    return instruction;
}

int sfc_pushed_by_plt_aarch64(const uint8_t *code, unsigned offset)
{
    unsigned first = offset - offset % INSTRUCTION_SIZE;

    for (unsigned at = first; at < first + MAX_PLT_ENTRY_SIZE; at += INSTRUCTION_SIZE) {
        uint32_t word;

        __builtin_memcpy(&word, code + at, sizeof word);
        if (matches(word, BR_X17))
            return 0;
    }
    return -1;
}
