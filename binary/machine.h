/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Every fact about an architecture that the tools need. The shims link this, and no ELF library. */
#ifndef BINARY_MACHINE_H
#define BINARY_MACHINE_H

#include <elf.h>
#include <stdbool.h>
#include <stdint.h>

enum {
    NO_SLOT = UINT8_MAX,
    MAX_EMULATIONS = 2,
    MAX_PROPERTIES = 3,
};

/* A slot is a word of the kernel's user_regs_struct, as ptrace and core files both give it. */
struct machine_register {
    const char *name; /* as gdb has it */
    uint8_t slot;
};

/* Registers go by their DWARF numbers. */
struct machine {
    uint16_t number; /* e_machine */
    const char *name;
    uint8_t word_size;

    const struct machine_register *registers; /* NULL: its processes cannot be inspected */
    uint8_t register_count;
    uint8_t stack_pointer;
    uint8_t pc_slot;
    uint8_t thread_pointer_slot;
    uint32_t thread_pointer_note; /* the register set that has it instead, or 0 */
    uint32_t signature_note;      /* the one that has the mask of pointer authentication, or 0 */

    /* All the rest is set only where links can be finished, which is where there is this. */
    const char *note_object;
    const char *emulations[MAX_EMULATIONS]; /* the linker's -m */
    const char *assembler_option;           /* that compilers give for this machine alone */
    /*
     * GNU properties that the output keeps only if every input has them, by ascending type. The
     * note object has no code, so it claims every protection and uses no instruction set.
     */
    struct machine_property {
        uint32_t type;
        uint32_t value;
    } properties[MAX_PROPERTIES];

    uint8_t instruction_alignment;
    uint8_t sframe_abi;
    uint8_t frame_pointer;
    uint8_t link_register;       /* if a call pushes nothing */
    uint8_t return_address_size; /* what a call pushes: on entry, CFA = SP + this */
    uint8_t first_argument;
    uint8_t second_argument;
    uint8_t third_argument;
    uint8_t first_vector;
    uint32_t argument_registers; /* masks, by register number */
    uint32_t callee_saved;       /* the stack pointer among them */

    /*
     * Thread-locals follow this many bytes at the thread pointer, and glibc's struct pthread ends
     * at it. If 0, they precede it, and struct pthread starts there.
     */
    uint8_t tls_control_block_size;
    struct {
        uint32_t relative;
        uint32_t address;
        uint32_t tls_offset; /* from the thread pointer */
        uint32_t tls_module;
        uint32_t tls_descriptor;
    } relocations;
};

/* The last has the number EM_NONE, and stands for every other machine. */
extern const struct machine machines[];

/* Declares `machine` and makes it each one whose links can be finished. Those come first. */
#define FOR_EACH_FINISHED_MACHINE(machine)                                                         \
    for (const struct machine *(machine) = machines; (machine)->note_object; (machine)++)

/* Never NULL. */
const struct machine *machine_for(uint16_t number);

/* NULL past the last general register. */
const char *machine_register_name(const struct machine *machine, unsigned number);

#endif
