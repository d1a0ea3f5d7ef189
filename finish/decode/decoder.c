/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/decode/decoder.h"

static const struct architecture *const architectures[] = {
    &architecture_x86_64,
    &architecture_aarch64,
    NULL,
};

const struct architecture *architecture_for(uint16_t machine)
{
    const struct architecture *const *known = architectures;

    while (*known && (*known)->machine != machine)
        known++;
    return *known;
}

bool instruction_add(struct instruction *instruction, struct operation operation)
{
    if (instruction->operation_count == MAX_OPERATIONS)
        return false;
    instruction->operations[instruction->operation_count++] = operation;
    return true;
}
