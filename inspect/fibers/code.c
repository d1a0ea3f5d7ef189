/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Recognizes a few x86-64 sequences by their bytes, which works without symbols. */
#include <elf.h>
#include <string.h>

#include "inspect/fibers/contexts.h"

#define ENDBR64 "\xf3\x0f\x1e\xfa"
#define BND_PREFIX "\xf2"
#define CALL_RELATIVE "\xe8"
#define CALL_THROUGH_SLOT "\xff\x15"
#define JUMP_THROUGH_SLOT "\xff\x25"

/* glibc's __start_context: mov %rbx,%rsp; mov (%rsp),%rdi; test %rdi,%rdi */
#define START_CONTEXT "\x48\x89\xdc\x48\x8b\x3c\x24\x48\x85\xff"
/* The end of make_fcontext: push %rbp; jmp *%rbx; and then, returned to: xor %rdi,%rdi; call */
#define FCONTEXT_TRAMPOLINE "\x55\xff\xe3"
#define FCONTEXT_FINISH "\x48\x31\xff\xe8"
/* ontop_fcontext: mov %rdx,%r8; lea -N(%rsp),%rsp */
#define ONTOP_SWITCH "\x49\x89\xd0\x48\x8d\x64\x24"

/* Code comes from the file, so that a debugger's breakpoints do not show. No pattern has a NUL. */
static bool has_code(const struct program *program, uint64_t address, const char *pattern)
{
    const struct module *module = program_module_at(program, address);
    size_t available = 0;
    const uint8_t *code = module ? module_bytes_at(module, address, &available) : NULL;

    return code && available >= strlen(pattern) && memcmp(code, pattern, strlen(pattern)) == 0;
}

static uint64_t skip_optional(const struct program *program, uint64_t address, const char *pattern)
{
    return has_code(program, address, pattern) ? address + strlen(pattern) : address;
}

bool is_fiber_start(struct program *program, uint64_t pc)
{
    if (!program->machine->has_known_fibers)
        return false;

    uint64_t first = skip_optional(program, pc, ENDBR64);

    return has_code(program, first, START_CONTEXT) ||
           (has_code(program, first, FCONTEXT_FINISH) &&
            has_code(program, pc - strlen(FCONTEXT_TRAMPOLINE), FCONTEXT_TRAMPOLINE));
}

/* The address that the instruction which ends at `end` gives relative to itself, or 0. */
static uint64_t relative_operand(struct program *program, uint64_t end, const char *opcode)
{
    int32_t displacement;

    if (!has_code(program, end - sizeof displacement - strlen(opcode), opcode) ||
        !program_read(program, end - sizeof displacement, &displacement, sizeof displacement))
        return 0;
    return end + displacement;
}

uint64_t call_target(struct program *program, uint64_t return_address)
{
    uint64_t slot = relative_operand(program, return_address, CALL_THROUGH_SLOT);
    uint64_t target = relative_operand(program, return_address, CALL_RELATIVE);

    if (!slot && target) {
        uint64_t jump = skip_optional(program, skip_optional(program, target, ENDBR64), BND_PREFIX);
        uint64_t end = jump + strlen(JUMP_THROUGH_SLOT) + sizeof(int32_t);

        slot = relative_operand(program, end, JUMP_THROUGH_SLOT);
    }
    return slot ? program_word(program, slot) : target;
}

bool is_same_entry(const struct program *program, uint64_t entry, uint64_t first)
{
    return skip_optional(program, entry, ENDBR64) == first;
}

bool is_ontop_switch(const struct program *program, uint64_t entry)
{
    return has_code(program, skip_optional(program, entry, ENDBR64), ONTOP_SWITCH);
}
