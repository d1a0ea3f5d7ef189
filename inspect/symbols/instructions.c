/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/symbols/instructions.h"

#include <sys/param.h>

#include "binary/symbols.h"

enum {
    /* AArch64 with BTI and pointer authentication has the longest: bti, adrp, ldr, add, aut, br. */
    LONGEST_PLT_ENTRY = 6
};

bool image_instruction_at(const struct image *image, uint64_t address,
                          struct instruction *instruction)
{
    size_t available = 0;
    const uint8_t *bytes = image_bytes_at(image, address, &available);

    return bytes && image->machine->note_object &&
           decoder_for(image->machine->number)(bytes, available, address, instruction);
}

uint64_t image_next_boundary(const struct image *image, uint64_t pc, uint64_t known)
{
    const struct symbol *function = image_symbol_containing(image, pc - 1);
    struct instruction instruction;

    if (image->machine->instruction_alignment > 1)
        return roundup(pc, image->machine->instruction_alignment);
    if (!function)
        return 0;

    uint64_t address = known <= pc ? MAX(known, function->address) : function->address;

    for (; address < pc; address += instruction.length) {
        if (!image_instruction_at(image, address, &instruction))
            return 0;
    }
    return address;
}

/* `constants` has the value of each register, or 0. */
static uint64_t fixed_address(const struct operand *operand, const uint64_t *constants)
{
    if (operand->kind != OPERAND_MEMORY || operand->index != NO_REGISTER)
        return 0;
    if (operand->base == NO_REGISTER)
        return operand->constant;
    return constants[operand->base] ? constants[operand->base] + operand->constant : 0;
}

/* The slot that the code at `address` jumps through, if it does nothing else; or 0. */
static uint64_t slot_of_stub(const struct image *image, uint64_t address)
{
    uint64_t constants[REGISTER_COUNT] = {0};
    uint64_t loaded_from[REGISTER_COUNT] = {0};
    struct instruction next;

    for (int i = 0; i < LONGEST_PLT_ENTRY && image_instruction_at(image, address, &next); i++) {
        const struct operation *move = &next.operations[0];

        if (next.control == CONTROL_JUMP)
            return next.target.kind == OPERAND_REGISTER ? loaded_from[next.target.base]
                                                        : fixed_address(&next.target, constants);
        if (next.control != CONTROL_NEXT || move->destination.kind == OPERAND_MEMORY)
            break;
        if (move->opcode == OP_MOVE && move->destination.kind == OPERAND_REGISTER) {
            loaded_from[move->destination.base] = fixed_address(&move->left, constants);
            constants[move->destination.base] =
                move->left.kind == OPERAND_CONSTANT ? move->left.constant : 0;
        }
        address += next.length;
    }
    return 0;
}

struct call_destination image_call_destination(const struct image *image,
                                               const struct instruction *call)
{
    static const uint64_t no_constants[REGISTER_COUNT];

    if (call->target.kind != OPERAND_CONSTANT)
        return (struct call_destination){.slot = fixed_address(&call->target, no_constants)};

    uint64_t slot = slot_of_stub(image, call->target.constant);

    return (struct call_destination){slot ? 0 : call->target.constant, slot};
}
