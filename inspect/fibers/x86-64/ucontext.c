/* SPDX-License-Identifier: GPL-3.0-or-later */
/* glibc's ucontext_t, which getcontext and swapcontext leave pointing into itself. */
#include "inspect/fibers/x86-64/x86-64.h"
#include "inspect/registers.h"

struct saved_ucontext {
    uint64_t flags, link, stack[3];
    uint64_t r8_to_r11[4], r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp, rip;
    uint64_t other_registers[6];
    uint64_t float_state; /* points just past this struct */
    uint64_t reserved[8];
    uint64_t signal_mask[16];
};

static void spot(const struct context_reader *reader, struct words words, address_list *found)
{
    const uint64_t offset = offsetof(struct saved_ucontext, float_state);

    (void)reader;
    for (size_t i = 0; i < words.count; i++) {
        uint64_t context = word_address(words, i) - offset;

        if (words.items[i] == context + sizeof(struct saved_ucontext))
            VECTOR_PUSH(found, context);
    }
}

static bool read_context(const struct context_reader *reader, uint64_t address,
                         struct sframe_coro_registers *registers)
{
    struct saved_ucontext saved;

    if (!program_read(reader->program, address, &saved, sizeof saved) ||
        !program_mapping_at(reader->program, saved.float_state))
        return false;
    registers->pc = saved.rip;
    /* One that makecontext has just made is at its function's first instruction. */
    if (reader->machine->is_fiber_start(reader->program, program_word(reader->program, saved.rsp)))
        registers->marks = SFRAME_CORO_MARK_EXACT_PC;
    registers_set(registers, SAVED_RSP, saved.rsp);
    registers_set(registers, SAVED_RBX, saved.rbx);
    registers_set(registers, SAVED_RBP, saved.rbp);
    registers_set(registers, SAVED_R12, saved.r12);
    registers_set(registers, SAVED_R13, saved.r13);
    registers_set(registers, SAVED_R14, saved.r14);
    registers_set(registers, SAVED_R15, saved.r15);
    return true;
}

const struct context_type x86_64_ucontext = {
    .name = "ucontext_t", .spot = spot, .read = read_context};
