/* SPDX-License-Identifier: GPL-3.0-or-later */
/* glibc's jmp_buf, in which some pointers are scrambled with a secret of the process. */
#include "inspect/fibers/contexts.h"
#include "inspect/registers.h"

enum {
    WORD_BITS = 64
};

/* The guard is the second half of the kernel's random bytes. */
static void prepare(struct context_reader *reader)
{
    struct program *program = reader->program;

    reader->pointer_guard = program_word(program, program->random_bytes + sizeof(uint64_t));
}

static uint64_t unscramble(uint64_t word, unsigned rotation, uint64_t guard)
{
    return (word >> rotation | word << (WORD_BITS - rotation) % WORD_BITS) ^ guard;
}

static void spot(const struct context_reader *reader, struct words words, address_list *found)
{
    const struct jmp_buf_layout *layout = &reader->machine->jmp_buf;
    const struct address_range code = reader->code;
    const unsigned rotation = layout->guard_rotation;
    const uint64_t guard = reader->pointer_guard;

    for (size_t i = 0; i < words.count; i++) {
        if (unscramble(words.items[i], rotation, guard) - code.start < code.end - code.start)
            VECTOR_PUSH(found, word_address(words, i) - layout->pc * sizeof(uint64_t));
    }
}

static uint64_t read_word(const struct context_reader *reader, uint64_t address,
                          struct jmp_buf_word place)
{
    uint64_t word = program_word(reader->program, address + place.word * sizeof word);

    if (!place.is_scrambled)
        return word;
    return unscramble(word, reader->machine->jmp_buf.guard_rotation, reader->pointer_guard);
}

static bool read_context(const struct context_reader *reader, uint64_t address,
                         struct sframe_coro_registers *registers)
{
    const struct jmp_buf_layout *layout = &reader->machine->jmp_buf;

    registers->pc =
        read_word(reader, address, (struct jmp_buf_word){.word = layout->pc, .is_scrambled = true});
    for (const struct jmp_buf_word *place = layout->registers; place->dwarf_register; place++)
        registers_set(registers, place->dwarf_register, read_word(reader, address, *place));
    return true;
}

const struct context_type jmp_buf_type = {
    .name = "jmp_buf",
    .prepare = prepare,
    .spot = spot,
    .read = read_context,
};
