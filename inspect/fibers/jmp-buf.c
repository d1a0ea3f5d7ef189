/* SPDX-License-Identifier: GPL-3.0-or-later */
/* glibc's jmp_buf, in which some pointers are scrambled with a secret of the process. */
#include "inspect/fibers/contexts.h"
#include "inspect/registers.h"

enum {
    WORD_BITS = 64,
    DESCRIPTOR_ALIGNMENT = 32,
};

/* The start of glibc's descriptor of a thread on x86-64. */
struct control_block {
    uint64_t address;
    uint64_t thread_vector;
    uint64_t self;
    uint64_t unused[3];
    uint64_t pointer_guard;
};

/* For a thread that was not stopped, all that is known is some address in its descriptor. */
static uint64_t guard_in_thread(struct program *program, uint64_t address)
{
    struct control_block block;

    address -= address % DESCRIPTOR_ALIGNMENT;
    for (int left = PAGE_BYTES / DESCRIPTOR_ALIGNMENT; left > 0;
         left--, address -= DESCRIPTOR_ALIGNMENT) {
        if (!program_read(program, address, &block, sizeof block))
            break;
        if (block.address == address && block.self == address)
            return block.pointer_guard;
    }
    return 0;
}

static uint64_t guard_in_variable(struct program *program)
{
    uint64_t address;
    bool is_found = program_find_symbol(program, "__pointer_chk_guard", &address) ||
                    program_find_symbol(program, "__pointer_chk_guard_local", &address);

    return is_found ? program_word(program, address) : 0;
}

/*
 * glibc keeps the guard in each thread or in a variable, by release and machine. It takes it from
 * the second half of the kernel's random bytes, which since 2.44 it then overwrites.
 */
static void prepare(struct context_reader *reader)
{
    struct program *program = reader->program;
    uint64_t guard = 0;

    VECTOR_FOR_EACH (thread, &program->threads) {
        if (!guard && reader->machine->jmp_buf.may_have_guard_in_thread)
            guard = guard_in_thread(program, thread->thread_pointer);
    }
    if (!guard)
        guard = guard_in_variable(program);
    if (!guard)
        guard = program_word(program, program->random_bytes + sizeof(uint64_t));
    reader->pointer_guard = guard;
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
