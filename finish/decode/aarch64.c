/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * AArch64 instructions. Each is one word, and a few of its bits put it in a class whose members
 * all write the same fields, so short lists of classes cover the instruction set. This file has
 * branches and system instructions; aarch64-data.c and aarch64-memory.c have the rest. A word in
 * no class, such as one of SME, is not decoded.
 */

#include "finish/decode/aarch64.h"

enum {
    INSTRUCTION_SIZE = 4,
    X0 = 0,
    X16 = 16,
    X17 = 17,
    LINK_REGISTER = 30,
};

static void set_target(struct instruction *instruction, enum control control, int64_t words)
{
    instruction->control = control;
    instruction->target = constant_operand(instruction->address + words * INSTRUCTION_SIZE);
}

static void branch_immediate(uint32_t word, struct instruction *instruction)
{
    set_target(instruction, bit(word, 31) ? CONTROL_CALL : CONTROL_JUMP, signed_bits(word, 25, 0));
}

static void branch_conditional(uint32_t word, struct instruction *instruction)
{
    set_target(instruction, CONTROL_BRANCH, signed_bits(word, 23, 5));
    instruction->condition = aarch64_condition(bits(word, 3, 0));
}

static void branch_on_register(uint32_t word, struct instruction *instruction)
{
    bool tests_one_bit = bit(word, 25);
    struct operand tested = read_or_zero(field_rd(word), data_size(word));

    instruction->compares_privately = true;
    instruction->condition = bit(word, 24) ? CONDITION_NOT_EQUAL : CONDITION_EQUAL;
    if (tests_one_bit) {
        unsigned position = bit(word, 31) << 5 | bits(word, 23, 19);

        set_target(instruction, CONTROL_BRANCH, signed_bits(word, 18, 5));
        operate(instruction, OP_TEST, (struct operand){0}, tested,
                constant_operand(UINT64_C(1) << position));
    } else {
        set_target(instruction, CONTROL_BRANCH, signed_bits(word, 23, 5));
        operate(instruction, OP_COMPARE, (struct operand){0}, tested, constant_operand(0));
    }
}

/* br and blr, with or without authentication. */
static void branch_to_register(uint32_t word, struct instruction *instruction)
{
    instruction->control = bit(word, 21) ? CONTROL_CALL : CONTROL_JUMP;
    instruction->target = read_or_zero(field_rn(word), AARCH64_WORD);
}

static void return_to_caller(uint32_t word, struct instruction *instruction)
{
    (void)word;
    instruction->control = CONTROL_RETURN;
}

static void trap(uint32_t word, struct instruction *instruction)
{
    (void)word;
    instruction->control = CONTROL_TRAP;
}

static void system_call(uint32_t word, struct instruction *instruction)
{
    (void)word;
    clobber_register(instruction, X0);
}

/* Most do nothing to us, as nop and bti. Those that sign or authenticate have a fixed register. */
static void hint(uint32_t word, struct instruction *instruction)
{
    enum {
        XPACLRI = 7,
        PACIA1716 = 8,
        AUTIB1716 = 14,
        PACIAZ = 24,
        AUTIBSP = 31,
        CHKFEAT = 40,
    };
    uint32_t number = bits(word, 11, 5);

    if (number == XPACLRI || (number >= PACIAZ && number <= AUTIBSP))
        clobber_register(instruction, LINK_REGISTER);
    else if (number >= PACIA1716 && number <= AUTIB1716)
        clobber_register(instruction, X17);
    else if (number == CHKFEAT)
        clobber_register(instruction, X16);
}

static void barrier(uint32_t word, struct instruction *instruction)
{
    (void)word;
    (void)instruction;
}

/* dc zva zeroes the aligned block that holds the address. */
static void zero_block(uint32_t word, struct instruction *instruction)
{
    enum {
        LARGEST_BLOCK = 2048
    };

    if (field_rd(word) != AARCH64_SP)
        clobber(instruction, memory_operand(field_rd(word), -LARGEST_BLOCK, 2 * LARGEST_BLOCK));
}

static void other_system(uint32_t word, struct instruction *instruction)
{
    bool has_result = bit(word, 21);

    instruction->clobbers_flags = true;
    if (has_result)
        clobber_register(instruction, field_rd(word));
}

static const struct encoding control_encodings[] = {
    {0x7c000000, 0x14000000, branch_immediate},
    {0xff000000, 0x54000000, branch_conditional},
    {0x7c000000, 0x34000000, branch_on_register},
    {0xfedff000, 0xd61f0000, branch_to_register},
    {0xfffff000, 0xd65f0000, return_to_caller},
    {0xffe0001f, 0xd4000001, system_call},
    {0xff000000, 0xd4000000, trap}, /* brk, hlt */
    {0xffff0000, 0x00000000, trap}, /* udf */
    {0xfffff01f, 0xd503201f, hint},
    {0xfffff01f, 0xd503301f, barrier},
    {0xffffff00, 0xd50b7400, zero_block},
    {0xffc00000, 0xd5000000, other_system},
    {0},
};

static const struct encoding *find_encoding(uint32_t word)
{
    static const struct encoding *const lists[] = {
        aarch64_memory_encodings,
        aarch64_data_encodings,
        control_encodings,
    };

    for (size_t i = 0; i < sizeof lists / sizeof lists[0]; i++) {
        for (const struct encoding *encoding = lists[i]; encoding->mask; encoding++) {
            if ((word & encoding->mask) == encoding->value)
                return encoding;
        }
    }
    return NULL;
}

bool decode_aarch64(const uint8_t *bytes, size_t size, uint64_t address,
                    struct instruction *instruction)
{
    if (size < INSTRUCTION_SIZE)
        return false;

    /* Instructions are little-endian, whatever the data is. */
    uint32_t word = bytes[0] | bytes[1] << 8 | bytes[2] << 16 | (uint32_t)bytes[3] << 24;
    const struct encoding *encoding = find_encoding(word);

    if (!encoding)
        return false;
    *instruction = (struct instruction){.address = address, .length = INSTRUCTION_SIZE};
    encoding->model(word, instruction);
    return true;
}
