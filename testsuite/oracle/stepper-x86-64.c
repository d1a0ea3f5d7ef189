/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Single-steps with the trap flag, through libraries too. The kernel clears it in the handler. */
#include <assert.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "internal.h"

enum {
    TRAP_FLAG = 0x100
};

static bool (*observer)(const struct step *);
static const struct oracle_program *examined;
static volatile sig_atomic_t is_stepping;

enum call_kind {
    NO_CALL,
    DIRECT_CALL,
    INDIRECT_CALL,
};

static enum call_kind call_at(const uint8_t *code)
{
    enum {
        CALL_RELATIVE = 0xe8,
        GROUP_5 = 0xff,
        GROUP_5_CALL = 2,
        REX = 0x40
    };

    while ((*code & 0xf0) == REX || (*code && strchr("\x2e\x3e\x64\x66\x67\xf2", *code)))
        code++;
    if (code[0] == CALL_RELATIVE)
        return DIRECT_CALL;
    return code[0] == GROUP_5 && (code[1] >> 3 & 7) == GROUP_5_CALL ? INDIRECT_CALL : NO_CALL;
}

static void protect_code(int protection)
{
    char *first_page = examined->code - (uintptr_t)examined->code % getpagesize();

    mprotect(first_page, examined->code_end - first_page, protection);
}

static void on_trap(int number, siginfo_t *info, void *context)
{
    static enum call_kind last_call;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    struct step step = {
        .context = context,
        .pc = registers[REG_RIP],
        .sp = registers[REG_RSP],
        .first_argument = registers[REG_RDI],
        .may_have_returned = true,
    };

    if (number == SIGSEGV) {
        assert((char *)step.pc >= examined->code && (char *)step.pc < examined->code_end &&
               info->si_addr == (void *)step.pc);
        protect_code(PROT_READ | PROT_EXEC);
    }
    if (!is_stepping) {
        registers[REG_EFL] &= ~TRAP_FLAG;
        return;
    }
    registers[REG_EFL] |= TRAP_FLAG;
    if (last_call != NO_CALL) {
        step.was_called_directly = last_call == DIRECT_CALL;
        step.return_address = *(uintptr_t *)step.sp;
        step.caller_sp = step.sp + sizeof step.return_address;
    }
    last_call = call_at((const uint8_t *)step.pc);
    if (!observer(&step)) {
        /* The way back into the program now faults. */
        protect_code(PROT_READ);
        registers[REG_EFL] &= ~TRAP_FLAG;
        last_call = NO_CALL;
    }
}

void stepper_run(const struct oracle_program *program, bool (*observe)(const struct step *))
{
    const struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_ONSTACK};

    observer = observe;
    examined = program;
    sigaction(SIGTRAP, &action, NULL);
    sigaction(SIGSEGV, &action, NULL);
    is_stepping = true;
    raise(SIGTRAP);
    program->body();
    is_stepping = false;
}

uintptr_t stepper_register(const ucontext_t *context, const char *name)
{
    static const char *const names[] = {
        [REG_R8] = "%r8",   [REG_R9] = "%r9",   [REG_R10] = "%r10", [REG_R11] = "%r11",
        [REG_R12] = "%r12", [REG_R13] = "%r13", [REG_R14] = "%r14", [REG_R15] = "%r15",
        [REG_RDI] = "%rdi", [REG_RSI] = "%rsi", [REG_RBP] = "%rbp", [REG_RBX] = "%rbx",
        [REG_RDX] = "%rdx", [REG_RAX] = "%rax", [REG_RCX] = "%rcx", [REG_RSP] = "%rsp",
    };

    for (size_t i = 0; i < sizeof names / sizeof names[0]; i++) {
        if (strncmp(name, names[i], strlen(names[i])) == 0)
            return context->uc_mcontext.gregs[i];
    }
    abort();
}
