/* SPDX-License-Identifier: MIT */
/* x86-64's general registers, by the numbers that DWARF and our tables give them. */
#ifndef FORMATS_X86_64_REGISTERS_H
#define FORMATS_X86_64_REGISTERS_H

#include <stdint.h>

enum {
    RAX,
    RDX,
    RCX,
    RBX,
    RSI,
    RDI,
    RBP,
    RSP,
    R8,
    R9,
    R10,
    R11,
    R12,
    R13,
    R14,
    R15,
    X86_64_REGISTER_COUNT
};

/* Instructions number the first eight in another order. */
static inline uint8_t x86_64_register_of_encoding(unsigned encoding)
{
    static const uint8_t low_registers[] = {RAX, RCX, RDX, RBX, RSP, RBP, RSI, RDI};

    return encoding < R8 ? low_registers[encoding] : encoding;
}

#endif
