/* SPDX-License-Identifier: GPL-3.0-or-later */
/* glibc's ucontext_t, in which getcontext and swapcontext head the vector registers by a magic. */
#include "inspect/fibers/aarch64/aarch64.h"
#include "inspect/registers.h"

/* FPSIMD_MAGIC, and the size of that record. */
#define FLOAT_HEADER UINT64_C(0x0000021046508001)

/* swapcontext resumes in itself, with its return address in x1: mov x30, x1; ret */
#define MOVE_X1_TO_X30 0xaa0103feU

struct saved_ucontext {
    uint64_t flags, link, stack[3];
    uint64_t signal_mask[16], padding;
    uint64_t fault_address, x[31], sp, pc, state, more_padding;
    uint64_t float_header;
};

static void spot(const struct context_reader *reader, struct words words, address_list *found)
{
    (void)reader;
    for (size_t i = 0; i < words.count; i++) {
        if (words.items[i] == FLOAT_HEADER)
            VECTOR_PUSH(found,
                        word_address(words, i) - offsetof(struct saved_ucontext, float_header));
    }
}

static bool resumes_in_swapcontext(const struct context_reader *reader, uint64_t pc)
{
    static const uint32_t code[] = {MOVE_X1_TO_X30, RETURN};

    return has_code_bytes(reader->program, reader->machine->skip_landing(reader->program, pc), code,
                          sizeof code);
}

static bool read_context(const struct context_reader *reader, uint64_t address,
                         struct sframe_coro_registers *registers)
{
    struct saved_ucontext saved;

    if (!program_read(reader->program, address, &saved, sizeof saved) ||
        saved.float_header != FLOAT_HEADER)
        return false;
    registers->pc = resumes_in_swapcontext(reader, saved.pc) ? saved.x[1] : saved.pc;
    for (int number = SAVED_X19; number <= SAVED_X30; number++)
        registers_set(registers, number, saved.x[number]);
    registers_set(registers, SAVED_SP, saved.sp);
    if (saved.pc == saved.x[SAVED_X30])
        return true;

    /* One that makecontext has just made is at its function's first instruction. */
    registers->marks = SFRAME_CORO_MARK_EXACT_PC;
    /* Any other is the kernel's, from a signal. */
    return reader->machine->is_fiber_start(reader->program, saved.x[SAVED_X30]);
}

const struct context_type aarch64_ucontext = {
    .name = "ucontext_t", .spot = spot, .read = read_context};
