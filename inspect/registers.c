/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/registers.h"

#include "libsframe-coro/formats/bytes.h"

static uint64_t read_slot(const struct machine *machine, struct bytes *set, unsigned slot)
{
    struct bytes word = bytes_from(*set, (uint64_t)slot * machine->word_size);
    uint64_t value = bytes_unsigned(&word, machine->word_size);

    set->failed |= word.failed;
    return value;
}

bool thread_set_registers(struct thread *thread, const struct machine *machine, const void *set,
                          size_t size)
{
    struct bytes words = bytes_over(set, size, 0);
    struct sframe_coro_registers registers = {
        .size = sizeof registers,
        .pc = read_slot(machine, &words, machine->pc_slot),
        .marks = SFRAME_CORO_MARK_EXACT_PC,
    };

    for (unsigned number = 0; number < machine->register_count; number++)
        registers_set(&registers, number,
                      read_slot(machine, &words, machine->registers[number].slot));
    if (machine->thread_pointer_slot != NO_SLOT)
        thread->thread_pointer = read_slot(machine, &words, machine->thread_pointer_slot);
    if (!words.failed)
        thread->registers = registers;
    return !words.failed;
}

/* The kernel's user_pac_mask has the mask for data first. */
void program_set_signature_mask(struct program *program, const void *set, size_t size)
{
    struct bytes code_mask = bytes_from(bytes_over(set, size, 0), sizeof(uint64_t));

    program->signature_mask = bytes_u64(&code_mask);
}
