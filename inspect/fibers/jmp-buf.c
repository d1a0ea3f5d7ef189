/* SPDX-License-Identifier: GPL-3.0-or-later */
/* glibc's jmp_buf, whose three pointers are scrambled with a secret of the process. */
#include "inspect/fibers/contexts.h"
#include "inspect/registers.h"

enum {
    GUARD_ROTATION = 17,
    WORD_BITS = 64,
};

struct saved_jmp_buf {
    uint64_t rbx, scrambled_rbp, r12, r13, r14, r15, scrambled_rsp, scrambled_pc;
};

/* The guard is the second half of the kernel's random bytes. */
static void prepare(struct context_reader *reader)
{
    struct program *program = reader->program;

    reader->pointer_guard = program_word(program, program->random_bytes + sizeof(uint64_t));
}

static uint64_t unscramble(const struct context_reader *reader, uint64_t word)
{
    return (word >> GUARD_ROTATION | word << (WORD_BITS - GUARD_ROTATION)) ^ reader->pointer_guard;
}

static void spot(const struct context_reader *reader, struct words words, address_list *found)
{
    const struct context_reader known = *reader;

    for (size_t i = 0; i < words.count; i++) {
        if (unscramble(&known, words.items[i]) - known.code.start <
            known.code.end - known.code.start)
            VECTOR_PUSH(found,
                        word_address(words, i) - offsetof(struct saved_jmp_buf, scrambled_pc));
    }
}

static bool read_context(const struct context_reader *reader, uint64_t address,
                         struct sframe_coro_registers *registers)
{
    struct saved_jmp_buf saved;

    if (!program_read(reader->program, address, &saved, sizeof saved))
        return false;
    registers->pc = unscramble(reader, saved.scrambled_pc);
    registers_set(registers, SAVED_RSP, unscramble(reader, saved.scrambled_rsp));
    registers_set(registers, SAVED_RBP, unscramble(reader, saved.scrambled_rbp));
    registers_set(registers, SAVED_RBX, saved.rbx);
    registers_set(registers, SAVED_R12, saved.r12);
    registers_set(registers, SAVED_R13, saved.r13);
    registers_set(registers, SAVED_R14, saved.r14);
    registers_set(registers, SAVED_R15, saved.r15);
    return true;
}

const struct context_type jmp_buf_type = {
    .name = "jmp_buf",
    .prepare = prepare,
    .spot = spot,
    .read = read_context,
};
