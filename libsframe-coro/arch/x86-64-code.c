/* SPDX-License-Identifier: MIT */
/* Recognises x86-64's calls, prologues and PLT entries. */
#include "libsframe-coro/arch/instruction.h"
#include "libsframe-coro/formats/bytes.h"
#include "libsframe-coro/formats/x86-64-registers.h"

enum {
    ENDBR64 = (int)0xfa1e0ff3,
    PREFIX_BND = 0xf2,
    REX = 0x40,
    REX_B = 1,
    REX_X = 2,
    REX_R = 4,
    REX_W = 8,

    OPCODE_XOR = 0x31,
    OPCODE_PUSH = 0x50, /* plus a register */
    OPCODE_ARITHMETIC_32 = 0x81,
    OPCODE_ARITHMETIC_8 = 0x83,
    OPCODE_MOV = 0x89,
    OPCODE_NOP = 0x90,
    OPCODE_CALL = 0xe8,
    OPCODE_INDIRECT = 0xff,
    INDIRECT_CALL = 2,
    INDIRECT_JUMP = 4,

    MODRM_SUB_FROM_RSP = 0xec,
    MOD_DISPLACEMENT_8 = 1,
    MOD_DISPLACEMENT_32 = 2,
    MOD_REGISTER = 3,
    RM_SIB = 4,     /* as a SIB's index: none */
    RM_NO_BASE = 5, /* with a mod of 0 */

    PUSH_SIZE = 8,
};

static uint8_t dwarf_number(unsigned field, bool is_extended)
{
    return x86_64_register_of_encoding(field % 8 + (is_extended ? 8 : 0));
}

static struct operand read_operand(struct bytes *code, uint8_t rex, uint8_t modrm)
{
    struct operand operand = {.base = dwarf_number(modrm, rex & REX_B), .index = REGISTER_NONE};
    unsigned mod = modrm >> 6;
    bool has_sib = modrm % 8 == RM_SIB;

    if (mod == MOD_REGISTER)
        return operand;

    uint8_t base = has_sib ? bytes_u8(code) : modrm;

    operand.is_loaded = true;
    operand.base = dwarf_number(base, rex & REX_B);
    if (has_sib && (base / 8 % 8 != RM_SIB || (rex & REX_X))) {
        operand.index = dwarf_number(base / 8, rex & REX_X);
        operand.shift = base >> 6;
    }
    if (mod == 0 && base % 8 == RM_NO_BASE) {
        operand.base = has_sib ? REGISTER_NONE : REGISTER_NEXT_PC;
        mod = MOD_DISPLACEMENT_32;
    }
    if (mod != 0)
        operand.displacement = bytes_signed(code, mod == MOD_DISPLACEMENT_8 ? 1 : 4);
    return operand;
}

static struct instruction store(uint8_t number, int32_t growth, int32_t offset)
{
    return (struct instruction){.kind = INSTRUCTION_PROLOGUE,
                                .stored_count = 1,
                                .stored = {number},
                                .store_offset = offset,
                                .growth = growth};
}

static struct instruction read_with_operand(struct bytes *code, uint8_t rex, uint8_t opcode)
{
    uint8_t modrm = bytes_u8(code);
    unsigned field = modrm / 8 % 8;
    struct operand operand = read_operand(code, rex, modrm);
    bool is_from_rsp = operand.base == RSP && operand.index == REGISTER_NONE;
    struct instruction instruction = {.target = operand};

    if (opcode == OPCODE_INDIRECT && field == INDIRECT_CALL)
        instruction.kind = INSTRUCTION_CALL;
    else if (opcode == OPCODE_INDIRECT && field == INDIRECT_JUMP)
        instruction.kind = INSTRUCTION_JUMP;
    else if (opcode != OPCODE_INDIRECT && !operand.is_loaded && !is_from_rsp)
        instruction.kind = INSTRUCTION_PROLOGUE;
    else if (opcode == OPCODE_MOV && (rex & REX_W) && operand.is_loaded && is_from_rsp)
        return store(dwarf_number(field, rex & REX_R), 0, operand.displacement);
    return instruction;
}

static struct instruction read_instruction(struct bytes *code)
{
    uint8_t opcode = bytes_u8(code);
    uint8_t rex = 0;

    if (opcode == PREFIX_BND)
        opcode = bytes_u8(code);
    if (opcode - opcode % 16 == REX) {
        rex = opcode;
        opcode = bytes_u8(code);
    }
    if (opcode - opcode % 8 == OPCODE_PUSH)
        return store(dwarf_number(opcode, rex & REX_B), PUSH_SIZE, 0);
    switch (opcode) {
    case OPCODE_NOP:
        return (struct instruction){.kind = INSTRUCTION_PROLOGUE};
    case OPCODE_CALL:
        return (struct instruction){
            .kind = INSTRUCTION_CALL,
            .target = {bytes_signed(code, 4), .base = REGISTER_NEXT_PC, .index = REGISTER_NONE}};
    case OPCODE_ARITHMETIC_8:
    case OPCODE_ARITHMETIC_32:
        if (rex != (REX | REX_W) || bytes_u8(code) != MODRM_SUB_FROM_RSP)
            break;
        return (struct instruction){.kind = INSTRUCTION_PROLOGUE,
                                    .growth =
                                        bytes_signed(code, opcode == OPCODE_ARITHMETIC_8 ? 1 : 4)};
    case OPCODE_XOR:
    case OPCODE_MOV:
    case OPCODE_INDIRECT:
        return read_with_operand(code, rex, opcode);
    default:
        break;
    }
    return (struct instruction){.kind = INSTRUCTION_UNKNOWN};
}

struct instruction sfc_decode_x86_64(uint64_t bytes)
{
    if ((int32_t)bytes == ENDBR64)
        return (struct instruction){.kind = INSTRUCTION_PROLOGUE, .size = sizeof(int32_t)};

    struct bytes code = bytes_over(&bytes, sizeof bytes, 0);
    struct instruction instruction = read_instruction(&code);

    instruction.size = code.address;
    if (code.failed)
        instruction.kind = INSTRUCTION_UNKNOWN;
    return instruction;
}

/* What ld, gold, lld and mold make their entries of, by the first two bytes. */
static const struct plt_part {
    uint16_t start;
    uint16_t mask;
    uint8_t size;
    uint8_t pushes;
    bool is_jump;
    bool is_telling; /* other code seldom starts with it */
} plt_parts[] = {
    {0x0ff3, 0xffff, 4, 0, false, false}, /* endbr64 */
    {0x25ff, 0xffff, 6, 0, true, true},   /* jmp *slot(%rip) */
    {0xfff2, 0xffff, 7, 0, true, true},   /* bnd jmp *slot(%rip) */
    {0x35ff, 0xffff, 6, 1, false, true},  /* push slot(%rip) */
    {0x0068, 0x00ff, 5, 1, false, true},  /* push $index */
    {0xbb41, 0xffff, 6, 0, false, false}, /* mov $index, %r11d */
    {0x5341, 0xffff, 2, 1, false, false}, /* push %r11 */
    {0x00e9, 0x00ff, 5, 0, true, false},  /* jmp header */
    {0xe9f2, 0xffff, 6, 0, true, false},  /* bnd jmp header */
};

static const struct plt_part *find_plt_part(const uint8_t *code)
{
    for (size_t index = 0; index < sizeof plt_parts / sizeof plt_parts[0]; index++) {
        if (((code[0] | code[1] << 8) & plt_parts[index].mask) == plt_parts[index].start)
            return &plt_parts[index];
    }
    return NULL;
}

int sfc_pushed_by_plt_x86_64(const uint8_t *code, unsigned offset)
{
    const struct plt_part *part = find_plt_part(code);
    /* The header that starts by pushing a slot is reached with an index on the stack. */
    int words = part && part->pushes && part->size == 6;
    int pushed = -1;
    bool is_entry = false;

    for (unsigned at = 0; at < PLT_ALIGNMENT && (part = find_plt_part(code + at));
         at += part->size) {
        if (at == offset)
            pushed = words * PUSH_SIZE;
        words += part->pushes;
        is_entry |= part->is_telling;
        if (part->is_jump && at >= offset)
            return is_entry ? pushed : -1;
    }
    return -1;
}
