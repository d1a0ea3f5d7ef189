/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Instructions, as the analysis sees them: a few operations that know no architecture, and where
 * control goes next. A decoder may say less than it knows, but it must name every general register
 * and every byte of memory that an instruction writes: OP_CLOBBER is for those it does not model.
 */
#ifndef FINISH_DECODE_DECODER_H
#define FINISH_DECODE_DECODER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* General registers go by their DWARF numbers. */
enum {
    SCRATCH_REGISTER = 32, /* a decoder's own, within one instruction */
    REGISTER_COUNT,
    NO_REGISTER = UINT8_MAX,
    MAX_OPERATIONS = 4,
    VECTOR_SIZE = 16, /* as much of a vector register as is followed */
};

enum operand_kind {
    OPERAND_UNKNOWN, /* reads as anything; a write to it is ignored */
    OPERAND_CONSTANT,
    OPERAND_REGISTER, /* the low `size` bytes of `base`, extended, then shifted left by `shift` */
    OPERAND_MEMORY,   /* `size` bytes at base + (index << shift) + constant, extended */
    OPERAND_VECTOR,   /* `size` bytes at `constant` in the vector registers, laid end to end */
};

struct operand {
    uint8_t kind;
    uint8_t base;  /* or NO_REGISTER; a decoder resolves addresses relative to the PC */
    uint8_t index; /* or NO_REGISTER */
    uint8_t shift;
    bool is_signed;
    uint16_t size; /* for OP_CLOBBER of memory, 0 means everything from there up */
    int64_t constant;
};

enum opcode {
    OP_NONE,
    OP_CLOBBER, /* the destination takes a value that we do not follow */
    OP_MOVE,    /* destination = left */
    OP_ADDRESS, /* destination = the address of left, a memory operand */
    OP_ADD,     /* destination = left + right, and so on */
    OP_SUBTRACT,
    OP_AND,
    OP_OR,
    OP_XOR,
    OP_SHIFT_LEFT,
    OP_SHIFT_RIGHT, /* logical */
    OP_SELECT,      /* destination = the instruction's condition holds ? left : right */
    OP_COMPARE,     /* the flags compare left with right, at left's size */
    OP_TEST,        /* the flags compare left & right with zero, at left's size */
};

/* The result is cut to the destination's size. A register takes it zero-extended. */
struct operation {
    enum opcode opcode;
    struct operand destination;
    struct operand left;
    struct operand right;
};

enum control {
    CONTROL_NEXT,
    CONTROL_JUMP,
    CONTROL_BRANCH, /* jumps if the condition holds */
    CONTROL_CALL,   /* its operations leave the return address out, as do a return's */
    CONTROL_RETURN,
    CONTROL_TRAP,
};

enum condition {
    CONDITION_OTHER,
    CONDITION_EQUAL,
    CONDITION_NOT_EQUAL,
    CONDITION_BELOW, /* these four are unsigned */
    CONDITION_BELOW_OR_EQUAL,
    CONDITION_ABOVE,
    CONDITION_ABOVE_OR_EQUAL,
    CONDITION_LESS, /* and these signed */
    CONDITION_LESS_OR_EQUAL,
    CONDITION_GREATER,
    CONDITION_GREATER_OR_EQUAL,
};

struct instruction {
    uint64_t address;
    uint8_t length;
    uint8_t operation_count;
    /* It changes the flags, and none of its operations says how. */
    bool clobbers_flags;
    /*
     * The branch makes its own comparison and leaves the flags alone: its one operation, an
     * OP_COMPARE or OP_TEST, serves its condition only.
     */
    bool compares_privately;
    enum control control;
    enum condition condition;
    struct operand target;                       /* of a jump, a branch or a call */
    struct operation operations[MAX_OPERATIONS]; /* in order; those past the count are unset */
};

/* False if the bytes are no instruction. */
typedef bool instruction_decoder(const uint8_t *bytes, size_t size, uint64_t address,
                                 struct instruction *instruction);

instruction_decoder decode_x86_64;
instruction_decoder decode_aarch64;

/* For an e_machine whose links can be finished. */
instruction_decoder *decoder_for(uint16_t machine);

static inline struct operand constant_operand(int64_t constant)
{
    return (struct operand){.kind = OPERAND_CONSTANT, .size = 8, .constant = constant};
}

static inline struct operand register_operand(uint8_t number, uint16_t size)
{
    return (struct operand){.kind = OPERAND_REGISTER, .base = number, .size = size};
}

static inline struct operand memory_operand(uint8_t base, int64_t offset, uint16_t size)
{
    return (struct operand){
        .kind = OPERAND_MEMORY,
        .base = base,
        .index = NO_REGISTER,
        .size = size,
        .constant = offset,
    };
}

/* Compilers copy and store pairs of pointers through these. */
static inline struct operand vector_operand(unsigned number, unsigned offset, uint16_t size)
{
    return (struct operand){
        .kind = OPERAND_VECTOR,
        .size = size,
        .constant = number * VECTOR_SIZE + offset,
    };
}

/* Appends an operation; false if there is no room. Unused operands may be left zero. */
static inline bool instruction_add(struct instruction *instruction, struct operation operation)
{
    if (instruction->operation_count == MAX_OPERATIONS)
        return false;
    instruction->operations[instruction->operation_count++] = operation;
    return true;
}

#endif
