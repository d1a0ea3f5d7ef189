/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The facts are spelled out, and not taken from the host's headers, so that any host knows all. */
#include "binary/machine.h"

#include <libiberty/libiberty.h>
#include <sframe.h>

static const struct machine_register x86_64_registers[] = {
    {"rax", 10}, {"rdx", 12}, {"rcx", 11}, {"rbx", 5}, {"rsi", 13}, {"rdi", 14},
    {"rbp", 4},  {"rsp", 19}, {"r8", 9},   {"r9", 8},  {"r10", 7},  {"r11", 6},
    {"r12", 3},  {"r13", 2},  {"r14", 1},  {"r15", 0},
};

static const struct machine_register i386_registers[] = {
    {"eax", 6}, {"ecx", 1}, {"edx", 2}, {"ebx", 0}, {"esp", 15}, {"ebp", 5}, {"esi", 3}, {"edi", 4},
};

static const struct machine_register aarch64_registers[] = {
    {"x0", 0},   {"x1", 1},   {"x2", 2},   {"x3", 3},   {"x4", 4},   {"x5", 5},   {"x6", 6},
    {"x7", 7},   {"x8", 8},   {"x9", 9},   {"x10", 10}, {"x11", 11}, {"x12", 12}, {"x13", 13},
    {"x14", 14}, {"x15", 15}, {"x16", 16}, {"x17", 17}, {"x18", 18}, {"x19", 19}, {"x20", 20},
    {"x21", 21}, {"x22", 22}, {"x23", 23}, {"x24", 24}, {"x25", 25}, {"x26", 26}, {"x27", 27},
    {"x28", 28}, {"x29", 29}, {"x30", 30}, {"sp", 31},
};

const struct machine machines[] = {
    {
        .number = EM_X86_64,
        .name = "x86-64",
        .word_size = 8,
        .registers = x86_64_registers,
        .register_count = ARRAY_SIZE(x86_64_registers),
        .stack_pointer = 7,
        .pc_slot = 16,
        .thread_pointer_slot = 21,
        .note_object = "note-x86_64.o",
        .emulations = {"elf_x86_64"},
        .assembler_option = "--64",
        .properties =
            {
                {GNU_PROPERTY_X86_FEATURE_1_AND, 0xf}, /* IBT, SHSTK, LAM_U48, LAM_U57 */
                {0xc0010001, 0},                       /* GNU_PROPERTY_X86_FEATURE_2_USED */
                {GNU_PROPERTY_X86_ISA_1_USED, 0},
            },
        .instruction_alignment = 1,
        .sframe_abi = SFRAME_ABI_AMD64_ENDIAN_LITTLE,
        .frame_pointer = 6,
        .return_address_size = 8,
        .first_argument = 5,
        .second_argument = 4,
        .third_argument = 1,
        .first_vector = 17,
        .argument_registers = 0x0336, /* rdx, rcx, rsi, rdi, r8, r9 */
        .callee_saved = 0xf0c8,       /* rbx, rbp, rsp, r12 to r15 */
        .relocations = {R_X86_64_RELATIVE, R_X86_64_GLOB_DAT, R_X86_64_TPOFF64, R_X86_64_DTPMOD64,
                        R_X86_64_TLSDESC},
    },
    {
        .number = EM_AARCH64,
        .name = "aarch64",
        .word_size = 8,
        .registers = aarch64_registers,
        .register_count = ARRAY_SIZE(aarch64_registers),
        .stack_pointer = 31,
        .pc_slot = 32,
        .thread_pointer_slot = NO_SLOT,
        .thread_pointer_note = NT_ARM_TLS,
        .signature_note = NT_ARM_PAC_MASK,
        .note_object = "note-aarch64.o",
        .emulations = {"aarch64linux", "aarch64elf"},
        .assembler_option = "-EL",
        .properties = {{GNU_PROPERTY_AARCH64_FEATURE_1_AND, 0x7}}, /* BTI, PAC, GCS */
        .instruction_alignment = 4,
        .sframe_abi = SFRAME_ABI_AARCH64_ENDIAN_LITTLE,
        .frame_pointer = 29,
        .link_register = 30,
        .first_argument = 0,
        .second_argument = 1,
        .third_argument = 2,
        .first_vector = 64,
        .argument_registers = 0x1ff, /* x0 to x7; x8 points at a result that is in memory */
        .callee_saved = 0xbff80000,  /* x19 to x29, sp */
        .tls_control_block_size = 16,
        .relocations = {R_AARCH64_RELATIVE, R_AARCH64_GLOB_DAT, R_AARCH64_TLS_TPREL,
                        R_AARCH64_TLS_DTPMOD, R_AARCH64_TLSDESC},
    },
    {
        .number = EM_386,
        .name = "other",
        .word_size = 4,
        .registers = i386_registers,
        .register_count = ARRAY_SIZE(i386_registers),
        .stack_pointer = 4,
        .pc_slot = 12,
        .thread_pointer_slot = NO_SLOT,
    },
    {.number = EM_S390, .name = "s390x", .word_size = 8},
    {.number = EM_NONE, .name = "other", .word_size = 8},
};

const struct machine *machine_for(uint16_t number)
{
    const struct machine *machine = machines;

    while (machine->number != number && machine->number != EM_NONE)
        machine++;
    return machine;
}

const char *machine_register_name(const struct machine *machine, unsigned number)
{
    return number < machine->register_count ? machine->registers[number].name : NULL;
}
