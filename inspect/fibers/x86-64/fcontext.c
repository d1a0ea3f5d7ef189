/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Boost.Context's fcontext_t, a pointer to registers that were saved on the fiber's own stack.
 * Their layout depends on how Boost was built, so it is read from the code that saves them.
 */
#include <Zydis/Zydis.h>
#include <string.h>

#include "inspect/fibers/x86-64/x86-64.h"
#include "inspect/registers.h"

/* jump_fcontext and ontop_fcontext begin: lea -N(%rsp),%rsp; stmxcsr (%rsp); fnstcw 4(%rsp) */
#define MAKE_ROOM "\x48\x8d\x64\x24"
#define SAVE_CONTROL_WORDS "\x0f\xae\x1c\x24\xd9\x7c\x24\x04"

/* In those two words, the bits that are the same in every mode, and their values. */
#define CONTROL_FIXED_BITS UINT64_C(0x0000e0c0ffff0000)
#define CONTROL_FIXED_VALUE UINT64_C(0x0000004000000000)

enum {
    MAKE_ROOM_SIZE = sizeof MAKE_ROOM, /* its displacement takes the place of the NUL */
    LONGEST_PROLOGUE = 32,
};

static int saved_register_of(const ZydisDecodedOperand *operand)
{
    ZydisRegister name = operand->type == ZYDIS_OPERAND_TYPE_REGISTER ? operand->reg.value : 0;

    if (name >= ZYDIS_REGISTER_R12 && name <= ZYDIS_REGISTER_R15)
        return SAVED_R12 + (int)(name - ZYDIS_REGISTER_R12);
    if (name == ZYDIS_REGISTER_RBX || name == ZYDIS_REGISTER_RBP)
        return name == ZYDIS_REGISTER_RBX ? SAVED_RBX : SAVED_RBP;
    return name == ZYDIS_REGISTER_RSP ? SAVED_RSP : -1;
}

static bool is_on_stack(const ZydisDecodedOperand *operand)
{
    return operand->type == ZYDIS_OPERAND_TYPE_MEMORY && operand->mem.base == ZYDIS_REGISTER_RSP;
}

/* The offsets count from the stack pointer, so they all grow when it moves down. */
static void move_stack_pointer(struct fcontext_layout *layout, int distance)
{
    layout->pc -= distance;
    for (int i = 0; i < SAVED_LIMIT; i++) {
        if (layout->registers[i] >= 0)
            layout->registers[i] -= distance;
    }
    if (layout->control_words >= 0)
        layout->control_words -= distance;
}

/* Follows the prologue up to where it copies the stack pointer, which is the fcontext_t. */
static bool decode_layout(const uint8_t *code, size_t size, struct fcontext_layout *layout)
{
    ZydisDisassembledInstruction decoded;
    const ZydisDecodedOperand *to = &decoded.operands[0];
    const ZydisDecodedOperand *from = &decoded.operands[1];

    layout->control_words = -1;
    memset(layout->registers, -1, sizeof layout->registers);
    for (int count = 0; count < LONGEST_PROLOGUE; count++) {
        if (!ZYAN_SUCCESS(
                ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, 0, code, size, &decoded)))
            return false;
        code += decoded.info.length;
        size -= decoded.info.length;

        ZydisMnemonic mnemonic = decoded.info.mnemonic;

        if (mnemonic == ZYDIS_MNEMONIC_STMXCSR)
            layout->control_words = 0;
        else if (mnemonic == ZYDIS_MNEMONIC_LEA && saved_register_of(to) == SAVED_RSP)
            move_stack_pointer(layout, (int)from->mem.disp.value);
        else if (mnemonic == ZYDIS_MNEMONIC_MOV && saved_register_of(from) == SAVED_RSP)
            return layout->registers[SAVED_RBP] >= 0;
        else if (mnemonic == ZYDIS_MNEMONIC_MOV && is_on_stack(to) && saved_register_of(from) >= 0)
            layout->registers[saved_register_of(from)] = (int)to->mem.disp.value;
    }
    return false;
}

static void add_switch(struct context_reader *reader, uint64_t save_control_words)
{
    struct fcontext_layout layout = {.switch_function = save_control_words - MAKE_ROOM_SIZE};
    size_t size;
    const uint8_t *code = code_at(reader->program, layout.switch_function, &size);

    if (has_code_bytes(reader->program, layout.switch_function, MAKE_ROOM, strlen(MAKE_ROOM)) &&
        decode_layout(code, size, &layout))
        VECTOR_PUSH(&reader->fcontext_layouts, layout);
}

static void prepare(struct context_reader *reader)
{
    find_code_bytes(reader, SAVE_CONTROL_WORDS, strlen(SAVE_CONTROL_WORDS), add_switch);
}

static bool are_control_words(uint64_t word)
{
    return (word & CONTROL_FIXED_BITS) == CONTROL_FIXED_VALUE;
}

/* All of a program's switches agree, or they could not resume each other's contexts. */
static void spot(const struct context_reader *reader, struct words words, address_list *found)
{
    const struct fcontext_layout *layout = reader->fcontext_layouts.items;

    for (size_t i = 0; layout && i < words.count; i++) {
        if (!are_control_words(words.items[i]))
            continue;

        uint64_t context = word_address(words, i) - layout->control_words;

        if (program_module_at(reader->program, program_word(reader->program, context + layout->pc)))
            VECTOR_PUSH(found, context);
    }
}

static bool read_context(const struct context_reader *reader, uint64_t address,
                         struct sframe_coro_registers *registers)
{
    const struct fcontext_layout *layout = reader->fcontext_layouts.items;
    struct program *program = reader->program;

    if (!layout || !are_control_words(program_word(program, address + layout->control_words)))
        return false;
    registers->pc = program_word(program, address + layout->pc);
    registers_set(registers, SAVED_RSP, address + layout->pc + sizeof(uint64_t));
    for (int i = 0; i < SAVED_LIMIT; i++) {
        if (layout->registers[i] >= 0)
            registers_set(registers, i, program_word(program, address + layout->registers[i]));
    }
    return true;
}

const struct context_type x86_64_fcontext = {
    .name = "fcontext_t",
    .is_on_stack = true,
    .prepare = prepare,
    .spot = spot,
    .read = read_context,
};
