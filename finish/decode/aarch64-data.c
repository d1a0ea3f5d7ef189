/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * AArch64 instructions that touch no memory. Integer moves, sums, logic and selects are modelled.
 * Of the rest, vector instructions included, we say which register and whether the flags change.
 */
#include "finish/decode/aarch64.h"

enum shift_type {
    SHIFT_LSL,
    SHIFT_LSR,
    SHIFT_ASR,
    SHIFT_ROR
};

enum logical_operation {
    LOGICAL_AND,
    LOGICAL_ORR,
    LOGICAL_EOR,
    LOGICAL_ANDS
};

static uint64_t low_ones(unsigned count)
{
    return count >= 64 ? UINT64_MAX : (UINT64_C(1) << count) - 1;
}

static struct operand result_of(uint32_t word)
{
    return write_or_discard(field_rd(word), data_size(word));
}

static struct operand source_of(uint32_t word)
{
    return read_or_zero(field_rn(word), data_size(word));
}

/* Carries out one step into the scratch register, and returns that. */
static struct operand through_scratch(struct instruction *instruction, enum opcode opcode,
                                      struct operand left, struct operand right)
{
    struct operand scratch = register_operand(SCRATCH_REGISTER, left.size);

    operate(instruction, opcode, scratch, left, right);
    return scratch;
}

static struct operand shifted_register(uint32_t word, struct instruction *instruction)
{
    struct operand source = read_or_zero(field_rm(word), data_size(word));
    uint32_t amount = bits(word, 15, 10);

    if (amount == 0 || source.kind == OPERAND_CONSTANT)
        return source;
    switch (bits(word, 23, 22)) {
    case SHIFT_LSL:
        source.shift = amount;
        return source;
    case SHIFT_LSR:
        return through_scratch(instruction, OP_SHIFT_RIGHT, source, constant_operand(amount));
    default:
        return (struct operand){.size = source.size};
    }
}

static void pc_relative(uint32_t word, struct instruction *instruction)
{
    enum {
        PAGE = 4096
    };
    uint64_t unit = bit(word, 31) ? PAGE : 1;
    uint64_t offset = signed_bits(word, 23, 5) * 4 + bits(word, 30, 29);

    move(instruction, write_or_discard(field_rd(word), AARCH64_WORD),
         constant_operand((instruction->address & -unit) + offset * unit));
}

static void add_or_subtract(uint32_t word, struct instruction *instruction, struct operand result,
                            struct operand left, struct operand right)
{
    bool subtracts = bit(word, 30);
    bool sets_flags = bit(word, 29);

    if (sets_flags) {
        result = result_of(word);
        if (subtracts)
            operate(instruction, OP_COMPARE, (struct operand){0}, left, right);
        else if (right.kind == OPERAND_CONSTANT && right.constant != 0)
            operate(instruction, OP_COMPARE, (struct operand){0}, left,
                    constant_operand(-right.constant));
        else
            instruction->clobbers_flags = true;
    }
    if (right.kind == OPERAND_CONSTANT && right.constant == 0)
        move(instruction, result, left);
    else
        operate(instruction, subtracts ? OP_SUBTRACT : OP_ADD, result, left, right);
}

static void add_immediate(uint32_t word, struct instruction *instruction)
{
    add_or_subtract(word, instruction, register_operand(field_rd(word), data_size(word)),
                    register_operand(field_rn(word), data_size(word)),
                    constant_operand(bits(word, 21, 10) << (bit(word, 22) ? 12 : 0)));
}

static void add_shifted(uint32_t word, struct instruction *instruction)
{
    add_or_subtract(word, instruction, result_of(word), source_of(word),
                    shifted_register(word, instruction));
}

static void add_extended(uint32_t word, struct instruction *instruction)
{
    struct operand right = read_or_zero(field_rm(word), 1 << bits(word, 14, 13));

    right.is_signed = bit(word, 15);
    right.shift = bits(word, 12, 10);
    add_or_subtract(word, instruction, register_operand(field_rd(word), data_size(word)),
                    register_operand(field_rn(word), data_size(word)), right);
}

static void logical(uint32_t word, struct instruction *instruction, struct operand result,
                    struct operand right)
{
    static const enum opcode opcodes[] = {OP_AND, OP_OR, OP_XOR, OP_AND};
    enum logical_operation operation = bits(word, 30, 29);
    struct operand left = source_of(word);

    if (operation == LOGICAL_ANDS) {
        result = result_of(word);
        operate(instruction, OP_TEST, (struct operand){0}, left, right);
    }
    if (operation == LOGICAL_ORR && left.kind == OPERAND_CONSTANT)
        move(instruction, result, right);
    else
        operate(instruction, opcodes[operation], result, left, right);
}

/* The immediate is a run of ones, rotated within an element that repeats to fill the register. */
static uint64_t bitmask_immediate(uint32_t word)
{
    uint32_t size_code = bit(word, 22) << 6 | (bits(word, 15, 10) ^ 0x3f);
    unsigned width = 1U << (31 - __builtin_clz(size_code | 1));
    unsigned rotation = bits(word, 21, 16) & (width - 1);
    uint64_t element = low_ones((bits(word, 15, 10) & (width - 1)) + 1);

    if (rotation != 0)
        element = (element >> rotation | element << (width - rotation)) & low_ones(width);
    for (; width < 64; width *= 2)
        element |= element << width;
    return element & low_ones(8 * data_size(word));
}

static void logical_immediate(uint32_t word, struct instruction *instruction)
{
    logical(word, instruction, register_operand(field_rd(word), data_size(word)),
            constant_operand(bitmask_immediate(word)));
}

static void logical_shifted(uint32_t word, struct instruction *instruction)
{
    struct operand right = shifted_register(word, instruction);
    bool inverts = bit(word, 21);

    if (inverts)
        right = through_scratch(instruction, OP_XOR, right, constant_operand(-1));
    logical(word, instruction, result_of(word), right);
}

static void move_wide(uint32_t word, struct instruction *instruction)
{
    enum {
        MOVN = 0,
        MOVK = 3
    };
    unsigned position = 16 * bits(word, 22, 21);
    uint64_t value = (uint64_t)bits(word, 20, 5) << position;
    struct operand result = result_of(word);

    if (bits(word, 30, 29) == MOVK) {
        operate(instruction, OP_AND, result, result, constant_operand(~(low_ones(16) << position)));
        operate(instruction, OP_OR, result, result, constant_operand(value));
    } else {
        move(instruction, result, constant_operand(bits(word, 30, 29) == MOVN ? ~value : value));
    }
}

/* sbfm and ubfm: shifts, extensions and extractions. Bits 0 to imms are rotated right by immr. */
static void bitfield_move(uint32_t word, struct instruction *instruction)
{
    bool is_signed = !bit(word, 30);
    unsigned register_width = 8 * data_size(word);
    unsigned rotation = bits(word, 21, 16) % register_width;
    unsigned width = bits(word, 15, 10) + 1;
    unsigned left_shift = rotation < width ? 0 : register_width - rotation;
    struct operand result = result_of(word);
    struct operand field = source_of(word);

    if (width == 8 || width == 16 || width == 32 || width == 64) {
        field.size = width / 8;
        field.is_signed = is_signed;
    } else if (is_signed) {
        field.kind = OPERAND_UNKNOWN;
    } else if (width + left_shift != register_width) {
        field = through_scratch(instruction, OP_AND, field, constant_operand(low_ones(width)));
    }

    if (rotation == 0)
        move(instruction, result, field);
    else if (left_shift != 0)
        operate(instruction, OP_SHIFT_LEFT, result, field, constant_operand(left_shift));
    else if (!is_signed)
        operate(instruction, OP_SHIFT_RIGHT, result, field, constant_operand(rotation));
    else
        clobber_register(instruction, field_rd(word));
}

/* csel, and its kin that increment, invert or negate the second choice. */
static void conditional_select(uint32_t word, struct instruction *instruction)
{
    struct operand otherwise = read_or_zero(field_rm(word), data_size(word));

    if (bit(word, 30))
        otherwise = through_scratch(instruction, OP_XOR, otherwise, constant_operand(-1));
    if (bit(word, 10))
        otherwise = through_scratch(instruction, OP_ADD, otherwise, constant_operand(1));
    instruction->condition = aarch64_condition(bits(word, 15, 12));
    operate(instruction, OP_SELECT, result_of(word), source_of(word), otherwise);
}

static void writes_nothing(uint32_t word, struct instruction *instruction)
{
    (void)word;
    (void)instruction;
}

static void writes_flags(uint32_t word, struct instruction *instruction)
{
    (void)word;
    instruction->clobbers_flags = true;
}

static void writes_result(uint32_t word, struct instruction *instruction)
{
    clobber_register(instruction, field_rd(word));
}

static void writes_result_or_sp(uint32_t word, struct instruction *instruction)
{
    clobber(instruction, register_operand(field_rd(word), AARCH64_WORD));
}

static void writes_result_and_flags(uint32_t word, struct instruction *instruction)
{
    writes_result(word, instruction);
    writes_flags(word, instruction);
}

const struct encoding aarch64_data_encodings[] = {
    /* With an immediate. */
    {0x1f000000, 0x10000000, pc_relative},
    {0x1f800000, 0x11000000, add_immediate},
    {0x1fc00000, 0x11800000, writes_result_or_sp}, /* addg, subg */
    {0x1f800000, 0x12000000, logical_immediate},
    {0x1f800000, 0x12800000, move_wide},
    {0x3f800000, 0x13000000, bitfield_move},
    {0x1c000000, 0x10000000, writes_result},

    /* With registers. */
    {0x1f000000, 0x0a000000, logical_shifted},
    {0x1f200000, 0x0b000000, add_shifted},
    {0x1f200000, 0x0b200000, add_extended},
    {0x3fe00800, 0x1a800000, conditional_select},
    {0x3fe00000, 0x3a400000, writes_flags},        /* ccmp, ccmn */
    {0xffe0fc00, 0x9ac01000, writes_result_or_sp}, /* irg */
    {0xbfe0e000, 0x9a002000, writes_result_or_sp}, /* addpt, subpt */
    {0x3e000000, 0x1a000000, writes_result},
    {0x3e000000, 0x3a000000, writes_result_and_flags},

    /* Floating point and Advanced SIMD. */
    {0x5f26fc00, 0x1e220000, writes_nothing},          /* scvtf, ucvtf */
    {0x5f27fc00, 0x1e270000, writes_nothing},          /* fmov from a general register */
    {0xfffffc00, 0x1e7e0000, writes_result_and_flags}, /* fjcvtzs */
    {0x5f20fc00, 0x1e200000, writes_result},           /* other conversions, fmov */
    {0x5f260000, 0x1e000000, writes_result},           /* to fixed point */
    {0xbfe0ec00, 0x0e002c00, writes_result},           /* smov, umov */
    {0x5f203c00, 0x1e202000, writes_flags},            /* fcmp */
    {0x5f200c00, 0x1e200400, writes_flags},            /* fccmp */
    {0x0e000000, 0x0e000000, writes_nothing},

    /* SVE. Many of its instructions set the flags, so we say that all do. */
    {0xff20f000, 0x04205000, writes_result_or_sp},     /* addvl, addpl, rdvl */
    {0xff20e000, 0x0420e000, writes_result},           /* element counts */
    {0xff20e000, 0x0520a000, writes_result},           /* lasta, clasta and kin */
    {0xff20c000, 0x25208000, writes_result_and_flags}, /* predicate counts */
    {0x9e000000, 0x04000000, writes_flags},
    {0},
};
