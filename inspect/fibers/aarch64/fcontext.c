/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Boost.Context's fcontext_t, which has one layout here, with the return address in it twice. */
#include "inspect/fibers/aarch64/aarch64.h"
#include "inspect/registers.h"

enum {
    STACK_ALIGNMENT = 16
};

struct saved_fcontext {
    uint64_t d8_to_d15[8];
    uint64_t x19_to_x30[SAVED_X30 - SAVED_X19 + 1];
    uint64_t pc, padding;
};

static void add_switch(struct context_reader *reader, uint64_t address)
{
    VECTOR_PUSH(&reader->fcontext_layouts, (struct fcontext_layout){.switch_function = address});
}

static void prepare(struct context_reader *reader)
{
    static const uint32_t start[] = {FCONTEXT_MAKE_ROOM, FCONTEXT_SAVE_FLOATS};

    find_code_bytes(reader, start, sizeof start, add_switch);
}

static void spot(const struct context_reader *reader, struct words words, address_list *found)
{
    const struct address_range code = reader->code;

    for (size_t i = 0; reader->fcontext_layouts.count > 0 && i < words.count; i++) {
        uint64_t context = word_address(words, i) - offsetof(struct saved_fcontext, pc);

        /* The word before the first is left to read_context. */
        if (words.items[i] - code.start < code.end - code.start && context % STACK_ALIGNMENT == 0 &&
            (i == 0 || words.items[i - 1] == words.items[i]))
            VECTOR_PUSH(found, context);
    }
}

static bool read_context(const struct context_reader *reader, uint64_t address,
                         struct sframe_coro_registers *registers)
{
    struct saved_fcontext saved;

    if (reader->fcontext_layouts.count == 0 ||
        !program_read(reader->program, address, &saved, sizeof saved))
        return false;
    registers->pc = saved.pc;
    for (int number = SAVED_X19; number <= SAVED_X30; number++)
        registers_set(registers, number, saved.x19_to_x30[number - SAVED_X19]);
    registers_set(registers, SAVED_SP, address + sizeof saved);
    return saved.pc == registers->value[SAVED_X30];
}

const struct context_type aarch64_fcontext = {
    .name = "fcontext_t",
    .is_on_stack = true,
    .prepare = prepare,
    .spot = spot,
    .read = read_context,
};
