/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Recognizes where fibers start and end in AArch64 code. */
#include <string.h>

#include "inspect/fibers/aarch64/aarch64.h"
#include "inspect/symbols/instructions.h"

/* nop, and bti with any of its targets. */
#define NO_OPERATION 0xd503201fU
#define LANDING 0xd503241fU
#define LANDING_TARGETS 0xc0U

/* glibc's __startcontext. Where it supports a guarded control stack, it calls the function too. */
#define CALL_X20 0xd63f0280U
#define MOVE_X19_TO_X0 0xaa1303e0U
#define BRANCH_IF_X0 0xb5000000U
#define BRANCH_OFFSET 0x00ffffe0U

/* The end of make_fcontext: str x1, [x0, #0x98]; ret; and then, returned to: mov x0, #0 */
#define STORE_FINISH 0xf9004c01U
#define CLEAR_X0 0xd2800000U

/* ontop_fcontext ends by going to its third argument, with ret or br. */
#define GO_TO_REGISTER 0xd61f0000U
#define GO_AS_RETURN 0x00400000U
#define GO_REGISTER_FIELD 0x000003e0U
#define GO_TO_X2 0xd61f0040U

enum {
    LONGEST_SWITCH = 40,
    LONGEST_EPILOGUE = 32,
    RESULT_REGISTER = 0,
};

uint32_t aarch64_word_at(const struct program *program, uint64_t address)
{
    size_t available;
    const uint8_t *code = code_at(program, address, &available);
    uint32_t word = 0;

    if (code && available >= sizeof word)
        memcpy(&word, code, sizeof word);
    return word;
}

static uint64_t skip_landing(const struct program *program, uint64_t entry)
{
    uint32_t word = aarch64_word_at(program, entry);
    bool is_landing = word == NO_OPERATION || (word & ~LANDING_TARGETS) == LANDING;

    return is_landing ? entry + INSTRUCTION_SIZE : entry;
}

static bool is_start_context(const struct program *program, uint64_t pc)
{
    uint64_t first = skip_landing(program, pc);
    uint64_t call = pc - INSTRUCTION_SIZE;

    if (aarch64_word_at(program, first) != MOVE_X19_TO_X0 ||
        (aarch64_word_at(program, first + INSTRUCTION_SIZE) & ~BRANCH_OFFSET) != BRANCH_IF_X0)
        return false;
    /* Any function may do that much after a call, but not as the first thing that it does. */
    return first != pc || (aarch64_word_at(program, call) == CALL_X20 &&
                           skip_landing(program, call - INSTRUCTION_SIZE) == call);
}

static bool is_fiber_start(const struct program *program, uint64_t pc)
{
    static const uint32_t before_finish[] = {STORE_FINISH, RETURN};

    return is_start_context(program, pc) ||
           (aarch64_word_at(program, skip_landing(program, pc)) == CLEAR_X0 &&
            has_code_bytes(program, pc - sizeof before_finish, before_finish,
                           sizeof before_finish));
}

static bool is_ontop_switch(const struct program *program, uint64_t entry)
{
    static const uint32_t start[] = {FCONTEXT_MAKE_ROOM, FCONTEXT_SAVE_FLOATS};
    uint64_t first = skip_landing(program, entry);

    if (!has_code_bytes(program, first, start, sizeof start))
        return false;
    for (uint64_t i = 0; i < LONGEST_SWITCH; i++) {
        uint32_t word = aarch64_word_at(program, first + i * INSTRUCTION_SIZE) & ~GO_AS_RETURN;

        if ((word & ~GO_REGISTER_FIELD) == GO_TO_REGISTER)
            return word == GO_TO_X2;
    }
    return false;
}

static bool is_based_on_result(const struct operand *operand)
{
    return (operand->kind == OPERAND_REGISTER && operand->base == RESULT_REGISTER) ||
           (operand->kind == OPERAND_MEMORY &&
            (operand->base == RESULT_REGISTER || operand->index == RESULT_REGISTER));
}

/* The decoder does not say what an instruction reads if it only knows what that writes. */
static bool may_read_result(const struct operation *operation)
{
    const struct operand *destination = &operation->destination;

    if (operation->opcode == OP_CLOBBER)
        return destination->kind != OPERAND_REGISTER || destination->base != SAVED_X30;
    return is_based_on_result(&operation->left) || is_based_on_result(&operation->right) ||
           (destination->kind == OPERAND_MEMORY && is_based_on_result(destination));
}

/* A call may take x0 as its argument, so only a return or a new value proves it. */
static bool ignores_result(const struct program *program, uint64_t pc)
{
    const struct module *module = program_module_at(program, pc);
    struct instruction next;

    for (uint64_t i = 0; module && i < LONGEST_EPILOGUE; i++) {
        if (!image_instruction_at(module->image, pc - module->bias + i * INSTRUCTION_SIZE, &next))
            return false;
        for (size_t which = 0; which < next.operation_count; which++) {
            if (may_read_result(&next.operations[which]))
                return false;
            if (is_based_on_result(&next.operations[which].destination))
                return true;
        }
        if (next.control != CONTROL_NEXT)
            return next.control == CONTROL_RETURN;
    }
    return false;
}

const struct fiber_machine aarch64_fibers = {
    .number = EM_AARCH64,
    .types = {&aarch64_ucontext, &jmp_buf_type, &aarch64_fcontext},
    .jmp_buf.pc = 11,
    .jmp_buf.registers = {{19, 0},
                          {20, 1},
                          {21, 2},
                          {22, 3},
                          {23, 4},
                          {24, 5},
                          {25, 6},
                          {26, 7},
                          {27, 8},
                          {28, 9},
                          {29, 10},
                          {SAVED_SP, 13, true}},
    .is_fiber_start = is_fiber_start,
    .skip_landing = skip_landing,
    .is_ontop_switch = is_ontop_switch,
    .ignores_result = ignores_result,
};
