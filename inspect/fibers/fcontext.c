/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Boost.Context's fcontext_t, a pointer to registers that were saved on the fiber's own stack.
 * Their layout depends on how Boost was built, so it is read from the code that saves them.
 */
#include <Zydis/Zydis.h>
#include <gelf.h>
#include <string.h>

#include "inspect/fibers/contexts.h"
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
    LONGEST_EPILOGUE_BYTES = 128,
    ENTRY_FRAME_COUNT = 2, /* a fiber's entry function, and make_fcontext */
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

static void find_switches(struct context_reader *reader, const struct module *module,
                          uint64_t address)
{
    size_t size = 0;
    const uint8_t *code = module_bytes_at(module, address, &size);
    const uint8_t *found = code;

    while (code && (found = memmem(found + 1, code + size - found - 1, SAVE_CONTROL_WORDS,
                                   strlen(SAVE_CONTROL_WORDS)))) {
        const uint8_t *start = found - MAKE_ROOM_SIZE;
        struct fcontext_layout layout = {.switch_function = address + (start - code)};

        if (found - code >= MAKE_ROOM_SIZE && memcmp(start, MAKE_ROOM, strlen(MAKE_ROOM)) == 0 &&
            decode_layout(start, code + size - start, &layout))
            VECTOR_PUSH(&reader->fcontext_layouts, layout);
    }
}

static void prepare(struct context_reader *reader)
{
    VECTOR_FOR_EACH (module, &reader->program->modules) {
        VECTOR_FOR_EACH (segment, &module->image->segments) {
            if (segment->p_type == PT_LOAD && segment->p_flags & PF_X)
                find_switches(reader, module, module->bias + segment->p_vaddr);
        }
    }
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

static ZydisOperandActions actions_on_result(const ZydisDisassembledInstruction *decoded)
{
    ZydisOperandActions actions = 0;

    if (decoded->info.mnemonic == ZYDIS_MNEMONIC_NOP)
        return 0;
    for (int i = 0; i < decoded->info.operand_count; i++) {
        const ZydisDecodedOperand *operand = &decoded->operands[i];

        if (operand->type == ZYDIS_OPERAND_TYPE_REGISTER &&
            operand->reg.value == ZYDIS_REGISTER_RAX)
            actions |= operand->actions;
    }
    return actions;
}

/* Whether the code at a return address overwrites %rax, calls or returns before it can read that.
 */
static bool ignores_result(const struct program *program, uint64_t pc)
{
    const struct module *module = program_module_at(program, pc);
    size_t size = 0;
    const uint8_t *code = module ? module_bytes_at(module, pc, &size) : NULL;
    ZydisDisassembledInstruction decoded;

    for (size_t at = 0; code && at < LONGEST_EPILOGUE_BYTES; at += decoded.info.length) {
        if (!ZYAN_SUCCESS(ZydisDisassembleIntel(ZYDIS_MACHINE_MODE_LONG_64, 0, code + at, size - at,
                                                &decoded)))
            return false;

        ZydisOperandActions actions = actions_on_result(&decoded);
        ZydisInstructionCategory category = decoded.info.meta.category;

        if (actions)
            return !(actions & ZYDIS_OPERAND_ACTION_MASK_READ);
        if (decoded.info.meta.branch_type != ZYDIS_BRANCH_TYPE_NONE)
            return category == ZYDIS_CATEGORY_CALL || category == ZYDIS_CATEGORY_RET;
    }
    return false;
}

/*
 * A fiber's entry function ends in ontop_fcontext, to have its stack released from another one.
 * That saves a context like any other, which a pool of stacks keeps. An inlined resume_with leaves
 * the same trace, but goes on to use the context that the switch returns.
 */
static enum fiber_life judge_life(struct program *program, const struct fiber *fiber)
{
    const struct trace *trace = &fiber->trace;
    uint64_t pc = fiber->registers.pc;

    /* The switch was a tail call. */
    if (is_fiber_start(program, pc))
        return FIBER_FINISHED;
    if (!trace->is_on_fiber || trace->frames.count > ENTRY_FRAME_COUNT ||
        !is_ontop_switch(program, call_target(program, pc)))
        return FIBER_PARKED;
    return ignores_result(program, pc) ? FIBER_FINISHED : FIBER_PERHAPS_FINISHED;
}

const struct context_type fcontext_type = {
    .name = "fcontext_t",
    .needs_reference = true,
    .prepare = prepare,
    .spot = spot,
    .read = read_context,
    .life = judge_life,
};
