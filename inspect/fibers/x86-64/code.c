/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Recognizes where fibers start and end in x86-64 code. */
#include <Zydis/Zydis.h>
#include <string.h>

#include "inspect/fibers/x86-64/x86-64.h"

#define ENDBR64 "\xf3\x0f\x1e\xfa"

/* glibc's __start_context: mov %rbx,%rsp; mov (%rsp),%rdi; test %rdi,%rdi */
#define START_CONTEXT "\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff"
/* The end of make_fcontext: push %rbp; jmp *%rbx; and then, returned to: xor %rdi,%rdi; call */
#define FCONTEXT_TRAMPOLINE "\x55\xff\xe3"
#define FCONTEXT_FINISH "\x48\x31\xff\xe8"
/* ontop_fcontext: mov %rdx,%r8; lea -N(%rsp),%rsp */
#define ONTOP_SWITCH "\x49\x89\xd0\x48\x8d\x64\x24"

enum {
    LONGEST_EPILOGUE_BYTES = 128
};

/* No pattern has a NUL. */
static bool has_code(const struct program *program, uint64_t address, const char *pattern)
{
    return has_code_bytes(program, address, pattern, strlen(pattern));
}

static uint64_t skip_landing(const struct program *program, uint64_t entry)
{
    return has_code(program, entry, ENDBR64) ? entry + strlen(ENDBR64) : entry;
}

static bool is_fiber_start(const struct program *program, uint64_t pc)
{
    uint64_t first = skip_landing(program, pc);

    return has_code(program, first, START_CONTEXT) ||
           (has_code(program, first, FCONTEXT_FINISH) &&
            has_code(program, pc - strlen(FCONTEXT_TRAMPOLINE), FCONTEXT_TRAMPOLINE));
}

static bool is_ontop_switch(const struct program *program, uint64_t entry)
{
    return has_code(program, skip_landing(program, entry), ONTOP_SWITCH);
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

/* It overwrites %rax, calls or returns before it can read that. */
static bool ignores_result(const struct program *program, uint64_t pc)
{
    size_t size;
    const uint8_t *code = code_at(program, pc, &size);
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

const struct fiber_machine x86_64_fibers = {
    .number = EM_X86_64,
    .types = {&x86_64_ucontext, &jmp_buf_type, &x86_64_fcontext},
    .jmp_buf.pc = 7,
    .jmp_buf.guard_rotation = 17,
    .jmp_buf.may_have_guard_in_thread = true,
    .jmp_buf.registers = {{SAVED_RBX, 0},
                          {SAVED_RBP, 1, true},
                          {SAVED_R12, 2},
                          {SAVED_R13, 3},
                          {SAVED_R14, 4},
                          {SAVED_R15, 5},
                          {SAVED_RSP, 6, true}},
    .is_fiber_start = is_fiber_start,
    .skip_landing = skip_landing,
    .is_ontop_switch = is_ontop_switch,
    .ignores_result = ignores_result,
};
