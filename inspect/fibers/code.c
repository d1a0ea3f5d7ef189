/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Looks at a program's code, on any machine. */
#include <string.h>

#include "inspect/fibers/contexts.h"
#include "inspect/symbols/instructions.h"

/* Of the calls that name their target or its slot. */
enum {
    SHORTEST_CALL = 4,
    LONGEST_CALL = 6,
};

const uint8_t *code_at(const struct program *program, uint64_t address, size_t *available)
{
    const struct module *module = program_module_at(program, address);

    *available = 0;
    return module ? module_bytes_at(module, address, available) : NULL;
}

bool has_code_bytes(const struct program *program, uint64_t address, const void *bytes, size_t size)
{
    size_t available;
    const uint8_t *code = code_at(program, address, &available);

    return code && available >= size && memcmp(code, bytes, size) == 0;
}

void find_code_bytes(struct context_reader *reader, const void *bytes, size_t size,
                     void (*found)(struct context_reader *reader, uint64_t address))
{
    VECTOR_FOR_EACH (module, &reader->program->modules) {
        VECTOR_FOR_EACH (segment, &module->image->segments) {
            uint64_t start = module->bias + segment->p_vaddr;
            size_t available = 0;
            const uint8_t *code = segment->p_type == PT_LOAD && segment->p_flags & PF_X
                                      ? module_bytes_at(module, start, &available)
                                      : NULL;

            for (const uint8_t *at = code;
                 at && (at = memmem(at, code + available - at, bytes, size)); at++)
                found(reader, start + (at - code));
        }
    }
}

uint64_t call_target(struct program *program, uint64_t return_address)
{
    const struct module *module = program_module_at(program, return_address - 1);
    struct instruction call;

    for (unsigned length = SHORTEST_CALL; module && length <= LONGEST_CALL; length++) {
        if (!image_instruction_at(module->image, return_address - module->bias - length, &call) ||
            call.control != CONTROL_CALL || call.length != length)
            continue;

        struct call_destination destination = image_call_destination(module->image, &call);

        if (destination.slot)
            return program_word(program, module->bias + destination.slot);
        if (destination.address)
            return module->bias + destination.address;
    }
    return 0;
}
