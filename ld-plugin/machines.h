/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What a link needs to know about each architecture. */
#ifndef LD_PLUGIN_MACHINES_H
#define LD_PLUGIN_MACHINES_H

#include <elf.h>

enum {
    MAX_EMULATIONS = 2,
    MAX_PROPERTIES = 3,
};

static const struct link_machine {
    uint16_t number; /* e_machine */
    const char *note_object;
    const char *emulations[MAX_EMULATIONS]; /* the linker's -m */

    /*
     * GNU properties that the output keeps only if every input has them, by ascending type. The
     * note object has no code, so it claims every protection and uses no instruction set.
     */
    struct link_property {
        uint32_t type;
        uint32_t value;
    } properties[MAX_PROPERTIES];
} link_machines[] = {
    {
        .number = EM_X86_64,
        .note_object = "note-x86_64.o",
        .emulations = {"elf_x86_64"},
        .properties =
            {
                {GNU_PROPERTY_X86_FEATURE_1_AND, 0xf}, /* IBT, SHSTK, LAM_U48, LAM_U57 */
                {0xc0010001, 0},                       /* GNU_PROPERTY_X86_FEATURE_2_USED */
                {GNU_PROPERTY_X86_ISA_1_USED, 0},
            },
    },
    {
        .number = EM_AARCH64,
        .note_object = "note-aarch64.o",
        .emulations = {"aarch64linux", "aarch64elf"},
        .properties = {{GNU_PROPERTY_AARCH64_FEATURE_1_AND, 0x7}}, /* BTI, PAC, GCS */
    },
};

#endif
