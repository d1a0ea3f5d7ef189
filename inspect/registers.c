/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The layouts are those of user_regs_struct, spelled out so that any host can read any core. */
#include "inspect/registers.h"

#include <elf.h>
#include <libiberty/libiberty.h>

#include "libsframe-coro/formats/bytes.h"

enum {
    NO_SLOT = UINT8_MAX
};

struct register_slot {
    const char *name;
    uint8_t slot; /* in words, from the start of the set */
};

/* Each by DWARF number. */
static const struct register_slot x86_64_registers[] = {
    {"rax", 10}, {"rdx", 12}, {"rcx", 11}, {"rbx", 5}, {"rsi", 13}, {"rdi", 14},
    {"rbp", 4},  {"rsp", 19}, {"r8", 9},   {"r9", 8},  {"r10", 7},  {"r11", 6},
    {"r12", 3},  {"r13", 2},  {"r14", 1},  {"r15", 0},
};

static const struct register_slot i386_registers[] = {
    {"eax", 6}, {"ecx", 1}, {"edx", 2}, {"ebx", 0}, {"esp", 15}, {"ebp", 5}, {"esi", 3}, {"edi", 4},
};

static const struct register_slot aarch64_registers[] = {
    {"x0", 0},   {"x1", 1},   {"x2", 2},   {"x3", 3},   {"x4", 4},   {"x5", 5},   {"x6", 6},
    {"x7", 7},   {"x8", 8},   {"x9", 9},   {"x10", 10}, {"x11", 11}, {"x12", 12}, {"x13", 13},
    {"x14", 14}, {"x15", 15}, {"x16", 16}, {"x17", 17}, {"x18", 18}, {"x19", 19}, {"x20", 20},
    {"x21", 21}, {"x22", 22}, {"x23", 23}, {"x24", 24}, {"x25", 25}, {"x26", 26}, {"x27", 27},
    {"x28", 28}, {"x29", 29}, {"x30", 30}, {"sp", 31},
};

static const struct register_layout {
    uint16_t machine;
    uint8_t word_size;
    uint8_t stack_pointer;
    uint8_t pc_slot;
    uint8_t thread_pointer_slot;
    const struct register_slot *registers;
    size_t count;
} layouts[] = {
    {EM_X86_64, 8, 7, 16, 21, x86_64_registers, ARRAY_SIZE(x86_64_registers)},
    {EM_386, 4, 4, 12, NO_SLOT, i386_registers, ARRAY_SIZE(i386_registers)},
    {EM_AARCH64, 8, 31, 32, NO_SLOT, aarch64_registers, ARRAY_SIZE(aarch64_registers)},
};

static const struct register_layout *layout_of(uint16_t machine)
{
    for (size_t i = 0; i < ARRAY_SIZE(layouts); i++) {
        if (layouts[i].machine == machine)
            return &layouts[i];
    }
    return NULL;
}

bool machine_is_supported(uint16_t machine)
{
    return layout_of(machine) != NULL;
}

unsigned machine_stack_pointer(uint16_t machine)
{
    const struct register_layout *layout = layout_of(machine);

    return layout ? layout->stack_pointer : 0;
}

const char *register_name(uint16_t machine, unsigned number)
{
    const struct register_layout *layout = layout_of(machine);

    return layout && number < layout->count ? layout->registers[number].name : NULL;
}

static uint64_t read_slot(const struct register_layout *layout, struct bytes *set, unsigned slot)
{
    struct bytes word = bytes_from(*set, (uint64_t)slot * layout->word_size);
    uint64_t value = bytes_unsigned(&word, layout->word_size);

    set->failed |= word.failed;
    return value;
}

bool thread_set_registers(struct thread *thread, uint16_t machine, const void *set, size_t size)
{
    const struct register_layout *layout = layout_of(machine);
    struct bytes words = bytes_over(set, size, 0);

    if (!layout)
        return false;

    struct sframe_coro_registers registers = {
        .size = sizeof registers,
        .pc = read_slot(layout, &words, layout->pc_slot),
        .marks = SFRAME_CORO_MARK_EXACT_PC,
    };

    for (unsigned number = 0; number < layout->count; number++)
        registers_set(&registers, number,
                      read_slot(layout, &words, layout->registers[number].slot));
    if (layout->thread_pointer_slot != NO_SLOT)
        thread->thread_pointer = read_slot(layout, &words, layout->thread_pointer_slot);
    if (!words.failed)
        thread->registers = registers;
    return !words.failed;
}
