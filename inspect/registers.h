/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The kernel's register sets, as ptrace and core files both give them, for each machine. */
#ifndef INSPECT_REGISTERS_H
#define INSPECT_REGISTERS_H

#include "inspect/program.h"

enum {
    LARGEST_REGISTER_SET = 34 * sizeof(uint64_t)
};

bool machine_is_supported(uint16_t machine);

/* The DWARF number of the stack pointer. */
unsigned machine_stack_pointer(uint16_t machine);

/* The name that gdb gives a DWARF register, or NULL. */
const char *register_name(uint16_t machine, unsigned number);

/* Fills in a thread's registers from an NT_PRSTATUS set. Fails if that is too short. */
bool thread_set_registers(struct thread *thread, uint16_t machine, const void *set, size_t size);

static inline void registers_set(struct sframe_coro_registers *registers, unsigned number,
                                 uint64_t value)
{
    registers->value[number] = value;
    registers->known |= UINT32_C(1) << number;
}

#endif
