/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * AArch64 has no trap flag that a program may set. So every instruction of the executable becomes
 * a breakpoint, and each is put back for just as long as it takes to run. Libraries run unseen, and
 * must not call back.
 */
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "internal.h"

enum {
    INSTRUCTION_SIZE = 4
};

static const uint32_t breakpoint = 0xd4200000;

static bool (*observer)(const struct step *);
static uint32_t *code;
static uint32_t *originals;
static size_t count;

static void patch(uint32_t *place, uint32_t word)
{
    *place = word;
    __builtin___clear_cache((char *)place, (char *)(place + 1));
}

/* The reader knows a PLT entry by its closing jump, so that one is left in place. */
static bool ends_stub(size_t index)
{
    return index > 0 && index < count && originals[index] == 0xd61f0220 && /* br x17 */
           (originals[index - 1] & 0xffc003ff) == 0x91000210;              /* add x16, x16, N */
}

static bool is_direct_call(uint32_t word)
{
    return (word & 0xfc000000) == 0x94000000;
}

static bool is_call(uint32_t word)
{
    return is_direct_call(word) || (word & 0xfefff000) == 0xd63f0000;
}

static bool leaves(uint32_t word, const mcontext_t *machine)
{
    bool is_return = (word & 0xfffff000) == 0xd65f0000;
    bool is_indirect = (word & 0xfedff000) == 0xd61f0000;

    return is_return || (is_indirect && machine->regs[word >> 5 & 31] - (uintptr_t)code >=
                                            count * INSTRUCTION_SIZE);
}

static void on_trap(int number, siginfo_t *info, void *context)
{
    static uint32_t *previous;
    static bool was_call = true; /* stepper_run's, of the body */
    static bool has_left;
    const mcontext_t *machine = &((ucontext_t *)context)->uc_mcontext;
    uint32_t *place = (uint32_t *)machine->pc;
    uint32_t word = originals[place - code];
    struct step step = {
        .context = context,
        .pc = machine->pc,
        .sp = machine->sp,
        .first_argument = machine->regs[0],
        .may_have_returned = has_left,
    };

    (void)number;
    (void)info;
    if (was_call && !has_left) {
        step.return_address = machine->regs[30];
        step.caller_sp = step.sp;
        step.was_called_directly = previous && is_direct_call(originals[previous - code]);
    }
    was_call = is_call(word);
    has_left = leaves(word, machine) || ends_stub(place - code + 1);
    if (previous)
        patch(previous, breakpoint);
    patch(place, word);
    previous = place;
    observer(&step);
}

void stepper_run(const struct oracle_program *program, bool (*observe)(const struct step *))
{
    const struct sigaction action = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO | SA_ONSTACK};
    char *first_page = program->code - (uintptr_t)program->code % getpagesize();

    observer = observe;
    code = (uint32_t *)program->code;
    count = (program->code_end - program->code) / INSTRUCTION_SIZE;
    originals = malloc(count * INSTRUCTION_SIZE);
    memcpy(originals, code, count * INSTRUCTION_SIZE);
    mprotect(first_page, program->code_end - first_page, PROT_READ | PROT_WRITE | PROT_EXEC);
    sigaction(SIGTRAP, &action, NULL);
    for (size_t i = 0; i < count; i++)
        patch(&code[i], ends_stub(i) ? originals[i] : breakpoint);
    program->body();
    for (size_t i = 0; i < count; i++)
        patch(&code[i], originals[i]);
}

uintptr_t stepper_register(const ucontext_t *context, const char *name)
{
    return context->uc_mcontext.regs[strtol(name + 1, NULL, 10)];
}
