/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * x86-64 instructions, through Zydis. The few that move or compare pointers are modelled. For all
 * others Zydis lists the operands written, implicit ones included, and those are clobbered.
 */
#include <Zydis/Zydis.h>
#include <libiberty/libiberty.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "finish/decode/decoder.h"
#include "libsframe-coro/formats/bytes.h"
#include "libsframe-coro/formats/x86-64-registers.h"

enum {
    WORD = 8,
    MEMO_BITS = 12,
};

struct decoded {
    ZydisDecodedInstruction zydis;
    ZydisDecodedOperand operands[ZYDIS_MAX_OPERAND_COUNT];
    struct instruction *instruction;
};

static uint8_t general_register(ZydisRegister name)
{
    if (name >= ZYDIS_REGISTER_AL && name < ZYDIS_REGISTER_RAX)
        name = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, name);
    if (name < ZYDIS_REGISTER_RAX || name > ZYDIS_REGISTER_R15)
        return NO_REGISTER;
    return x86_64_register_of_encoding(name - ZYDIS_REGISTER_RAX);
}

static bool is_high_byte(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           operand->reg.value >= ZYDIS_REGISTER_AH && operand->reg.value <= ZYDIS_REGISTER_BH;
}

static bool is_vector_register(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
           operand->reg.value >= ZYDIS_REGISTER_XMM0 && operand->reg.value <= ZYDIS_REGISTER_ZMM31;
}

static uint64_t next_address(const struct decoded *decoded)
{
    return decoded->instruction->address + decoded->zydis.length;
}

static struct operand convert_memory(const struct decoded *decoded,
                                     const ZydisDecodedOperand *source)
{
    const ZydisDecodedOperandMem *memory = &source->mem;
    struct operand operand =
        memory_operand(general_register(memory->base), memory->disp.value, source->size / 8);

    if (memory->segment == ZYDIS_REGISTER_FS || memory->segment == ZYDIS_REGISTER_GS ||
        memory->type == ZYDIS_MEMOP_TYPE_VSIB || decoded->zydis.address_width != 64)
        return (struct operand){.size = operand.size};
    if (memory->base == ZYDIS_REGISTER_RIP)
        operand.constant += next_address(decoded);
    operand.index = general_register(memory->index);
    operand.shift = memory->scale ? __builtin_ctz(memory->scale) : 0;
    return operand;
}

static struct operand convert(const struct decoded *decoded, size_t position)
{
    const ZydisDecodedOperand *source = &decoded->operands[position];

    switch (source->type) {
    case ZYDIS_OPERAND_TYPE_REGISTER: {
        uint8_t number = general_register(source->reg.value);

        return number == NO_REGISTER ? (struct operand){0}
                                     : register_operand(number, source->size / 8);
    }
    case ZYDIS_OPERAND_TYPE_MEMORY:
        return convert_memory(decoded, source);
    case ZYDIS_OPERAND_TYPE_IMMEDIATE:
        return constant_operand(source->imm.value.s +
                                (source->imm.is_relative ? next_address(decoded) : 0));
    default:
        return (struct operand){0};
    }
}

static enum condition condition_of(const ZydisDecodedInstruction *zydis)
{
    /* Jcc, CMOVcc and SETcc all hold the condition in the opcode's low four bits. */
    static const enum condition by_code[16] = {
        [0x2] = CONDITION_BELOW,          [0x3] = CONDITION_ABOVE_OR_EQUAL,
        [0x4] = CONDITION_EQUAL,          [0x5] = CONDITION_NOT_EQUAL,
        [0x6] = CONDITION_BELOW_OR_EQUAL, [0x7] = CONDITION_ABOVE,
        [0xc] = CONDITION_LESS,           [0xd] = CONDITION_GREATER_OR_EQUAL,
        [0xe] = CONDITION_LESS_OR_EQUAL,  [0xf] = CONDITION_GREATER,
    };
    enum {
        SHORT_JCC = 0x70,
        NEAR_JCC = 0x80,
        CMOVCC = 0x40,
        SETCC = 0x90
    };
    unsigned family = zydis->opcode & 0xf0;

    if (family != SHORT_JCC && family != NEAR_JCC && family != CMOVCC && family != SETCC)
        return CONDITION_OTHER;
    return by_code[zydis->opcode & 0xf];
}

static void add(struct decoded *decoded, enum opcode opcode, struct operand destination,
                struct operand left, struct operand right)
{
    instruction_add(decoded->instruction, (struct operation){opcode, destination, left, right});
}

static void add_move(struct decoded *decoded, struct operand destination, struct operand source)
{
    add(decoded, OP_MOVE, destination, source, (struct operand){0});
}

static void add_comparison(struct decoded *decoded, enum opcode opcode, struct operand left,
                           struct operand right)
{
    add(decoded, opcode, (struct operand){0}, left, right);
    decoded->instruction->clobbers_flags = false;
}

static void add_arithmetic(struct decoded *decoded, enum opcode opcode, struct operand right)
{
    struct operand left = convert(decoded, 0);

    if (opcode == OP_SUBTRACT)
        add_comparison(decoded, OP_COMPARE, left, right);
    add(decoded, opcode, left, left, right);
    if (opcode == OP_AND || opcode == OP_OR)
        add_comparison(decoded, OP_TEST, left, left);
}

static void add_pop(struct decoded *decoded, struct operand destination)
{
    struct operand stack = register_operand(RSP, WORD);
    struct operand scratch = register_operand(SCRATCH_REGISTER, WORD);

    add_move(decoded, scratch, memory_operand(RSP, 0, WORD));
    add(decoded, OP_ADD, stack, stack, constant_operand(WORD));
    add_move(decoded, destination, scratch);
}

static bool model_stack_instruction(struct decoded *decoded)
{
    struct operand stack = register_operand(RSP, WORD);

    if (decoded->zydis.operand_width != 64)
        return false;
    switch (decoded->zydis.mnemonic) {
    case ZYDIS_MNEMONIC_PUSH:
        add_move(decoded, memory_operand(RSP, -WORD, WORD), convert(decoded, 0));
        add(decoded, OP_ADD, stack, stack, constant_operand(-WORD));
        return true;
    case ZYDIS_MNEMONIC_POP:
        add_pop(decoded, convert(decoded, 0));
        return true;
    case ZYDIS_MNEMONIC_LEAVE:
        add_move(decoded, stack, register_operand(RBP, WORD));
        add_pop(decoded, register_operand(RBP, WORD));
        return true;
    default:
        return false;
    }
}

static enum opcode arithmetic_opcode(ZydisMnemonic mnemonic)
{
    switch (mnemonic) {
    case ZYDIS_MNEMONIC_ADD:
        return OP_ADD;
    case ZYDIS_MNEMONIC_SUB:
        return OP_SUBTRACT;
    case ZYDIS_MNEMONIC_AND:
        return OP_AND;
    case ZYDIS_MNEMONIC_OR:
        return OP_OR;
    case ZYDIS_MNEMONIC_XOR:
        return OP_XOR;
    case ZYDIS_MNEMONIC_SHL:
        return OP_SHIFT_LEFT;
    case ZYDIS_MNEMONIC_SHR:
        return OP_SHIFT_RIGHT;
    default:
        return OP_NONE;
    }
}

static bool model_data_instruction(struct decoded *decoded)
{
    const ZydisDecodedInstruction *zydis = &decoded->zydis;
    enum opcode arithmetic = arithmetic_opcode(zydis->mnemonic);

    if (zydis->operand_count < 2 || is_high_byte(&decoded->operands[0]) ||
        is_high_byte(&decoded->operands[1]))
        return false;

    struct operand first = convert(decoded, 0);
    struct operand second = convert(decoded, 1);
    struct operand scratch = register_operand(SCRATCH_REGISTER, WORD);

    if (arithmetic != OP_NONE) {
        add_arithmetic(decoded, arithmetic, second);
        return true;
    }
    if (zydis->meta.category == ZYDIS_CATEGORY_CMOV) {
        decoded->instruction->condition = condition_of(zydis);
        add(decoded, OP_SELECT, first, second, first);
        return true;
    }
    if (zydis->meta.category == ZYDIS_CATEGORY_SETCC) {
        decoded->instruction->condition = condition_of(zydis);
        add(decoded, OP_SELECT, first, constant_operand(1), constant_operand(0));
        return true;
    }
    switch (zydis->mnemonic) {
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
        second.is_signed = true;
        /* fall through */
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
        add_move(decoded, first, second);
        return true;
    case ZYDIS_MNEMONIC_XCHG:
        add_move(decoded, scratch, first);
        add_move(decoded, first, second);
        add_move(decoded, second, scratch);
        return true;
    case ZYDIS_MNEMONIC_XADD:
        add_move(decoded, scratch, first);
        add(decoded, OP_ADD, first, first, second);
        add_move(decoded, second, scratch);
        return true;
    case ZYDIS_MNEMONIC_CMPXCHG:
        decoded->instruction->condition = CONDITION_EQUAL;
        add_comparison(decoded, OP_COMPARE, register_operand(RAX, first.size), first);
        add_move(decoded, scratch, first);
        add(decoded, OP_SELECT, first, second, scratch);
        add_move(decoded, register_operand(RAX, first.size), scratch);
        return true;
    case ZYDIS_MNEMONIC_INC:
        add_arithmetic(decoded, OP_ADD, constant_operand(1));
        return true;
    case ZYDIS_MNEMONIC_LEA:
        add(decoded, OP_ADDRESS, first, second, (struct operand){0});
        return true;
    case ZYDIS_MNEMONIC_DEC:
        /* As a subtraction, though it keeps the carry: compilers do not branch on an older one. */
        add_arithmetic(decoded, OP_SUBTRACT, constant_operand(1));
        return true;
    case ZYDIS_MNEMONIC_NEG:
        add(decoded, OP_SUBTRACT, first, constant_operand(0), first);
        return true;
    case ZYDIS_MNEMONIC_CMP:
        add_comparison(decoded, OP_COMPARE, first, second);
        return true;
    case ZYDIS_MNEMONIC_TEST:
        add_comparison(decoded, OP_TEST, first, second);
        return true;
    default:
        return false;
    }
}

/* A word of a vector register or of memory; a general register is its own low word. */
static struct operand half_of(const struct decoded *decoded, size_t position, bool is_high)
{
    const ZydisDecodedOperand *source = &decoded->operands[position];

    if (is_vector_register(source))
        return vector_operand(ZydisRegisterGetId(source->reg.value), is_high * WORD, WORD);

    struct operand operand = convert(decoded, position);

    if (operand.kind == OPERAND_MEMORY && operand.size > WORD) {
        operand.constant += is_high * WORD;
        operand.size = WORD;
    }
    return operand;
}

/* Where each half of a result comes from: the first source, or the last. */
enum half {
    HALF_NONE,
    FIRST_LOW,
    FIRST_HIGH,
    LAST_LOW,
    LAST_HIGH,
    HALF_ZERO,
};

struct shuffle {
    enum half low;
    enum half high;
};

static struct shuffle shuffle_of(const struct decoded *decoded, unsigned immediate)
{
    enum {
        LOW_DOUBLEWORDS = 0x4,
        HIGH_DOUBLEWORDS = 0xe
    };
    static const enum half doublewords[16] = {
        [LOW_DOUBLEWORDS] = LAST_LOW, [HIGH_DOUBLEWORDS] = LAST_HIGH};
    bool fills_vector = is_vector_register(&decoded->operands[0]);

    switch (decoded->zydis.mnemonic) {
#define BOTH_FORMS(name) ZYDIS_MNEMONIC_##name : case ZYDIS_MNEMONIC_V##name
    case BOTH_FORMS(MOVAPS):
    case BOTH_FORMS(MOVUPS):
    case BOTH_FORMS(MOVAPD):
    case BOTH_FORMS(MOVUPD):
    case BOTH_FORMS(MOVDQA):
    case BOTH_FORMS(MOVDQU):
        return (struct shuffle){LAST_LOW, LAST_HIGH};
    case BOTH_FORMS(MOVQ):
        return (struct shuffle){LAST_LOW, HALF_ZERO};
    case BOTH_FORMS(MOVDDUP):
        return (struct shuffle){LAST_LOW, LAST_LOW};
    case BOTH_FORMS(MOVLHPS):
    case BOTH_FORMS(PUNPCKLQDQ):
        return (struct shuffle){FIRST_LOW, LAST_LOW};
    case BOTH_FORMS(MOVHLPS):
        return (struct shuffle){LAST_HIGH, FIRST_HIGH};
    case BOTH_FORMS(MOVLPS):
        return (struct shuffle){LAST_LOW, FIRST_HIGH};
    case BOTH_FORMS(MOVHPS):
        return (struct shuffle){fills_vector ? FIRST_LOW : LAST_HIGH, LAST_LOW};
    case BOTH_FORMS(PINSRQ):
        return immediate & 1 ? (struct shuffle){FIRST_LOW, LAST_LOW}
                             : (struct shuffle){LAST_LOW, FIRST_HIGH};
    case BOTH_FORMS(PEXTRQ):
        return (struct shuffle){immediate & 1 ? LAST_HIGH : LAST_LOW, HALF_ZERO};
    case BOTH_FORMS(SHUFPD):
        return (struct shuffle){FIRST_LOW + (immediate & 1), LAST_LOW + (immediate >> 1 & 1)};
    case BOTH_FORMS(PSHUFD):
        return (struct shuffle){doublewords[immediate & 0xf], doublewords[immediate >> 4 & 0xf]};
    case BOTH_FORMS(PXOR):
    case BOTH_FORMS(XORPS):
        return (struct shuffle){HALF_ZERO, HALF_ZERO};
#undef BOTH_FORMS
    default:
        return (struct shuffle){HALF_NONE, HALF_NONE};
    }
}

static struct operand source_half(const struct decoded *decoded, size_t last, enum half half)
{
    if (half == HALF_ZERO)
        return constant_operand(0);
    return half_of(decoded, half < LAST_LOW ? last - 1 : last,
                   half == FIRST_HIGH || half == LAST_HIGH);
}

/* A float or a double, loaded or stored. The string instruction is called movsd too. */
static bool model_scalar_move(struct decoded *decoded)
{
    const ZydisDecodedOperand *operands = decoded->operands;
    ZydisMnemonic mnemonic = decoded->zydis.mnemonic;

    if ((mnemonic != ZYDIS_MNEMONIC_MOVSS && mnemonic != ZYDIS_MNEMONIC_VMOVSS &&
         mnemonic != ZYDIS_MNEMONIC_MOVSD && mnemonic != ZYDIS_MNEMONIC_VMOVSD) ||
        decoded->zydis.operand_count_visible != 2 ||
        decoded->zydis.encoding > ZYDIS_INSTRUCTION_ENCODING_VEX ||
        is_vector_register(&operands[0]) == is_vector_register(&operands[1]))
        return false;
    if (is_vector_register(&operands[0]))
        add_move(decoded, half_of(decoded, 0, true), constant_operand(0));
    add_move(decoded, half_of(decoded, 0, false), half_of(decoded, 1, false));
    return true;
}

static bool model_vector_instruction(struct decoded *decoded)
{
    const ZydisDecodedOperand *operands = decoded->operands;
    size_t last = decoded->zydis.operand_count_visible - 1;

    if (decoded->zydis.operand_count_visible < 2 ||
        decoded->zydis.encoding > ZYDIS_INSTRUCTION_ENCODING_VEX ||
        operands[0].size > VECTOR_SIZE * 8)
        return false;

    bool has_immediate = operands[last].type == ZYDIS_OPERAND_TYPE_IMMEDIATE;
    struct shuffle shuffle = shuffle_of(decoded, has_immediate ? operands[last].imm.value.u : 0);
    struct operand scratch = register_operand(SCRATCH_REGISTER, WORD);

    last -= has_immediate;
    if (!shuffle.low || !shuffle.high)
        return false;
    if (shuffle.low == HALF_ZERO && !(is_vector_register(&operands[last]) &&
                                      operands[last].reg.value == operands[last - 1].reg.value))
        return false;
    add_move(decoded, scratch, source_half(decoded, last, shuffle.low));
    if (is_vector_register(&operands[0]) || operands[0].size > WORD * 8)
        add_move(decoded, half_of(decoded, 0, true), source_half(decoded, last, shuffle.high));
    add_move(decoded, half_of(decoded, 0, false), scratch);
    return true;
}

static bool clobber(struct decoded *decoded, struct operand operand)
{
    return operand.kind == OPERAND_UNKNOWN ||
           instruction_add(decoded->instruction,
                           (struct operation){.opcode = OP_CLOBBER, .destination = operand});
}

static bool clobber_written(struct decoded *decoded, ZydisOperandType type)
{
    const ZydisDecodedInstruction *zydis = &decoded->zydis;
    bool repeats =
        zydis->attributes & (ZYDIS_ATTRIB_HAS_REP | ZYDIS_ATTRIB_HAS_REPE | ZYDIS_ATTRIB_HAS_REPNE);

    for (size_t i = 0; i < zydis->operand_count; i++) {
        const ZydisDecodedOperand *written = &decoded->operands[i];

        if (written->type != type || !(written->actions & ZYDIS_OPERAND_ACTION_MASK_WRITE))
            continue;

        struct operand operand = convert(decoded, i);

        if (i == 0 && is_vector_register(written))
            operand = vector_operand(ZydisRegisterGetId(written->reg.value), 0, VECTOR_SIZE);
        else if (operand.kind == OPERAND_REGISTER)
            operand.size = WORD;
        else if (repeats)
            operand.size = 0;
        if (!clobber(decoded, operand))
            return false;
    }
    return true;
}

static bool clobber_all_written(struct decoded *decoded)
{
    const ZydisDecodedInstruction *zydis = &decoded->zydis;

    /* Memory comes first, while the registers that address it are still known. */
    if (!clobber_written(decoded, ZYDIS_OPERAND_TYPE_MEMORY) ||
        !clobber_written(decoded, ZYDIS_OPERAND_TYPE_REGISTER))
        return false;
    /* Zydis lists neither the kernel's result nor the pointers that cmps and scas advance. */
    if (zydis->mnemonic == ZYDIS_MNEMONIC_SYSCALL)
        return clobber(decoded, register_operand(RAX, WORD));
    if (zydis->meta.category == ZYDIS_CATEGORY_STRINGOP && decoded->instruction->clobbers_flags)
        return clobber(decoded, register_operand(RDI, WORD)) &&
               clobber(decoded, register_operand(RSI, WORD));
    return true;
}

static enum control control_of(const ZydisDecodedInstruction *zydis)
{
    switch (zydis->mnemonic) {
    case ZYDIS_MNEMONIC_JMP:
        return CONTROL_JUMP;
    case ZYDIS_MNEMONIC_CALL:
        return CONTROL_CALL;
    case ZYDIS_MNEMONIC_RET:
        return CONTROL_RETURN;
    case ZYDIS_MNEMONIC_UD0:
    case ZYDIS_MNEMONIC_UD1:
    case ZYDIS_MNEMONIC_UD2:
    case ZYDIS_MNEMONIC_HLT:
        return CONTROL_TRAP;
    default:
        return zydis->meta.category == ZYDIS_CATEGORY_COND_BR && zydis->operand_count_visible == 1
                   ? CONTROL_BRANCH
                   : CONTROL_NEXT;
    }
}

/* An instruction that was decoded before. */
struct memo {
    bool is_relative;
    uint8_t displacement_size; /* of a direct branch, which it ends with; else 0 */
    struct instruction instruction;
};

/* A 1, and then an instruction's bytes less any such displacement. */
typedef unsigned __int128 memo_key;

static bool decode_afresh(const uint8_t *bytes, size_t size, uint64_t address, struct memo *memo)
{
    struct instruction *instruction = &memo->instruction;
    ZydisDecoder decoder;
    struct decoded decoded;

    ZydisDecoderInit(&decoder, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    if (ZYAN_FAILED(
            ZydisDecoderDecodeFull(&decoder, bytes, size, &decoded.zydis, decoded.operands)))
        return false;

    const ZydisAccessedFlags *flags = decoded.zydis.cpu_flags;

    memo->is_relative = decoded.zydis.attributes & ZYDIS_ATTRIB_IS_RELATIVE;
    memo->displacement_size =
        decoded.zydis.raw.imm[0].is_relative && control_of(&decoded.zydis) != CONTROL_NEXT
            ? decoded.zydis.raw.imm[0].size / 8
            : 0;
    decoded.instruction = instruction;
    *instruction = (struct instruction){
        .address = address,
        .length = decoded.zydis.length,
        .control = control_of(&decoded.zydis),
        .clobbers_flags =
            flags && (flags->modified | flags->set_0 | flags->set_1 | flags->undefined),
    };
    switch (instruction->control) {
    case CONTROL_NEXT:
        return model_stack_instruction(&decoded) || model_data_instruction(&decoded) ||
               model_scalar_move(&decoded) || model_vector_instruction(&decoded) ||
               clobber_all_written(&decoded);
    case CONTROL_BRANCH:
        instruction->condition = condition_of(&decoded.zydis);
        instruction->target = convert(&decoded, 0);
        return clobber_all_written(&decoded);
    case CONTROL_JUMP:
    case CONTROL_CALL:
        instruction->target = convert(&decoded, 0);
        return true;
    default:
        return true;
    }
}

static size_t slot_of(memo_key key)
{
    const uint64_t golden_ratio = 0x9e3779b97f4a7c15;

    return (uint64_t)(key ^ key >> 64) * golden_ratio >> (64 - MEMO_BITS);
}

static bool recall(const struct memo *memo, struct bytes code, struct instruction *instruction)
{
    size_t length = memo->instruction.length;

    if (length > code.left || (memo->is_relative && !memo->displacement_size &&
                               memo->instruction.address != code.address))
        return false;
    /* Most have one operation, and the room for the others would take three cache lines more. */
    memcpy(instruction, &memo->instruction, offsetof(struct instruction, operations[1]));
    for (size_t i = 1; i < memo->instruction.operation_count; i++)
        instruction->operations[i] = memo->instruction.operations[i];
    instruction->address = code.address;
    if (memo->displacement_size) {
        struct bytes displacement = bytes_from(code, length - memo->displacement_size);

        instruction->target.constant =
            (int64_t)(code.address + length) + bytes_signed(&displacement, memo->displacement_size);
    }
    return true;
}

struct memo_table {
    /* By the first byte, a bit for the length of each key: a needless look-up misses the cache. */
    uint16_t key_lengths[UINT8_MAX + 1];
    memo_key keys[1 << MEMO_BITS];
    struct memo memos[1 << MEMO_BITS];
};

static pthread_key_t memo_table_key;

static void make_memo_table_key(void)
{
    pthread_key_create(&memo_table_key, free);
}

/* It is on the heap, since a library that gdb loads cannot have so much thread-local storage. */
static struct memo_table *own_memo_table(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    static _Thread_local struct memo_table *table;

    if (!table) {
        table = XCNEW(struct memo_table);
        pthread_once(&once, make_memo_table_key);
        pthread_setspecific(memo_table_key, table);
    }
    return table;
}

/*
 * Zydis would take a third of all the time, and compilers emit the same instructions over and over.
 * No instruction is the start of another, so the first of the code's prefixes that is known is it.
 */
bool decode_x86_64(const uint8_t *bytes, size_t size, uint64_t address,
                   struct instruction *instruction)
{
    struct memo_table *table = own_memo_table();
    memo_key *keys = table->keys;
    struct memo *memos = table->memos;
    struct bytes code = bytes_over(bytes, size, address);
    struct memo memo;
    memo_key key = 1;

    for (size_t i = 0; i < size && i < ZYDIS_MAX_INSTRUCTION_LENGTH; i++) {
        key = key << 8 | bytes[i];
        if ((table->key_lengths[bytes[0]] >> i & 1) && keys[slot_of(key)] == key &&
            recall(&memos[slot_of(key)], code, instruction))
            return true;
    }
    if (!decode_afresh(bytes, size, address, &memo))
        return false;

    unsigned key_length = memo.instruction.length - memo.displacement_size;

    key = 1;
    for (unsigned i = 0; i < key_length; i++)
        key = key << 8 | bytes[i];
    table->key_lengths[bytes[0]] |= (1U << key_length) >> 1;
    keys[slot_of(key)] = key;
    memos[slot_of(key)] = memo;
    *instruction = memo.instruction;
    return true;
}
