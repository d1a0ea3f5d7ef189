/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The kernel's register sets, as ptrace and core files both give them, for each machine. */
#ifndef INSPECT_REGISTERS_H
#define INSPECT_REGISTERS_H

#include "inspect/program.h"

enum {
    LARGEST_REGISTER_SET = 34 * sizeof(uint64_t)
};

/* Fills in a thread's registers from an NT_PRSTATUS set. Fails if that is too short. */
bool thread_set_registers(struct thread *thread, const struct machine *machine, const void *set,
                          size_t size);

/* Takes the mask for code addresses from a machine.signature_note set, if that is whole. */
void program_set_signature_mask(struct program *program, const void *set, size_t size);

static inline void registers_set(struct sframe_coro_registers *registers, unsigned number,
                                 uint64_t value)
{
    registers->value[number] = value;
    registers->known |= UINT32_C(1) << number;
}

#endif
