/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What the parts of the AArch64 decoder share. Classes and fields have the names that the Arm
 * Architecture Reference Manual gives them in its index of encodings.
 */
#ifndef FINISH_DECODE_AARCH64_H
#define FINISH_DECODE_AARCH64_H

#include "finish/decode/decoder.h"

enum {
    AARCH64_WORD = 8,
    /* The stack pointer's DWARF number. In most fields it stands for the zero register instead. */
    AARCH64_SP = 31,
};

/* The words with (word & mask) == value. A list is tried in order, and ends with a mask of 0. */
struct encoding {
    uint32_t mask;
    uint32_t value;
    void (*model)(uint32_t word, struct instruction *instruction);
};

extern const struct encoding aarch64_data_encodings[];
extern const struct encoding aarch64_memory_encodings[];

static inline uint32_t bits(uint32_t word, unsigned high, unsigned low)
{
    return (word >> low) & ((2U << (high - low)) - 1);
}

static inline bool bit(uint32_t word, unsigned position)
{
    return bits(word, position, position);
}

static inline int64_t signed_bits(uint32_t word, unsigned high, unsigned low)
{
    return (int64_t)bits(word, high, low) - ((int64_t)bit(word, high) << (high - low + 1));
}

/* Rd is also Rt, and Rm also Rs. */
static inline uint8_t field_rd(uint32_t word)
{
    return bits(word, 4, 0);
}

static inline uint8_t field_rn(uint32_t word)
{
    return bits(word, 9, 5);
}

static inline uint8_t field_rt2(uint32_t word)
{
    return bits(word, 14, 10);
}

static inline uint8_t field_rm(uint32_t word)
{
    return bits(word, 20, 16);
}

/* 8 or 4, by the sf bit. */
static inline uint16_t data_size(uint32_t word)
{
    return bit(word, 31) ? AARCH64_WORD : AARCH64_WORD / 2;
}

static inline struct operand read_or_zero(uint8_t number, uint16_t size)
{
    struct operand operand =
        number == AARCH64_SP ? constant_operand(0) : register_operand(number, size);

    operand.size = size;
    return operand;
}

static inline struct operand write_or_discard(uint8_t number, uint16_t size)
{
    return number == AARCH64_SP ? (struct operand){0} : register_operand(number, size);
}

/* No instruction takes more than MAX_OPERATIONS. */
static inline void operate(struct instruction *instruction, enum opcode opcode,
                           struct operand destination, struct operand left, struct operand right)
{
    if (destination.kind != OPERAND_UNKNOWN || opcode == OP_COMPARE || opcode == OP_TEST)
        instruction_add(instruction, (struct operation){opcode, destination, left, right});
}

static inline void move(struct instruction *instruction, struct operand destination,
                        struct operand source)
{
    operate(instruction, OP_MOVE, destination, source, (struct operand){0});
}

static inline void clobber(struct instruction *instruction, struct operand destination)
{
    operate(instruction, OP_CLOBBER, destination, (struct operand){0}, (struct operand){0});
}

static inline void clobber_register(struct instruction *instruction, uint8_t number)
{
    clobber(instruction, write_or_discard(number, AARCH64_WORD));
}

/* From the four bits of a cond field. */
static inline enum condition aarch64_condition(uint32_t code)
{
    static const enum condition by_code[16] = {
        [0x0] = CONDITION_EQUAL,
        [0x1] = CONDITION_NOT_EQUAL,
        [0x2] = CONDITION_ABOVE_OR_EQUAL,
        [0x3] = CONDITION_BELOW,
        [0x8] = CONDITION_ABOVE,
        [0x9] = CONDITION_BELOW_OR_EQUAL,
        [0xa] = CONDITION_GREATER_OR_EQUAL,
        [0xb] = CONDITION_LESS,
        [0xc] = CONDITION_GREATER,
        [0xd] = CONDITION_LESS_OR_EQUAL,
    };

    return by_code[code];
}

#endif
