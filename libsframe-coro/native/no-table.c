/* SPDX-License-Identifier: MIT */
/*
 * Unwinds assembly that has no CFI, and a call through a bad pointer.
 *
 * A stack holds old return addresses as well as live ones, so none is believed for being there.
 * The call before it has to lead to a function that starts a little before the PC, and that
 * function's prologue has to put the return address in that very place.
 */
#include "libsframe-coro/native/no-table.h"

#include "libsframe-coro/native/step.h"

enum {
    MAX_FRAME_SIZE = 4096,
    MAX_FUNCTION_SIZE = 64 * 1024,
    MAX_PROLOGUE_LENGTH = 32, /* instructions */
};

struct frame {
    const struct native *native;
    struct space *space;
    const struct position *at;
};

static struct instruction decode_at(struct space *space, uint64_t address, size_t size)
{
    uint64_t bytes;

    if (!sfc_space_read_code(space, address, size, &bytes))
        return (struct instruction){.kind = INSTRUCTION_UNKNOWN};
    return space->arch->decode(bytes);
}

/* Code can be read backward in several ways; each size is one. */
static bool find_call(struct space *space, uint64_t end, size_t size, struct operand *target)
{
    struct instruction call = decode_at(space, end - size, size);

    *target = call.target;
    return call.kind == INSTRUCTION_CALL && call.size == size;
}

bool sfc_follows_call(struct space *space, uint64_t address)
{
    struct operand target;
    uint64_t byte;

    if (!space->arch->decode)
        return sfc_space_read_code(space, address - 1, 1, &byte);
    for (size_t size = 1; size <= MAX_INSTRUCTION_SIZE; size++) {
        if (find_call(space, address, size, &target))
            return true;
    }
    return false;
}

/* A register as it was at a call, if the callee has left it alone. */
static bool call_register(const struct frame *frame, uint8_t number, uint64_t next_pc,
                          uint64_t caller_sp, uint64_t *value)
{
    *value = number == REGISTER_NEXT_PC ? next_pc : number == REGISTER_NONE ? 0 : caller_sp;
    if (number >= REGISTER_NEXT_PC || number == frame->space->arch->sp_register)
        return true;
    return frame->at->is_exact &&
           sfc_step_register(frame->native, frame->space, frame->at, number, value);
}

/* Where a call or a jump leads, or 0. */
static uint64_t evaluate_target(const struct frame *frame, struct operand target, uint64_t next_pc,
                                uint64_t caller_sp)
{
    uint64_t base;
    uint64_t index;

    if (!call_register(frame, target.base, next_pc, caller_sp, &base) ||
        !call_register(frame, target.index, next_pc, caller_sp, &index))
        return 0;

    uint64_t value = base + (index << target.shift) + target.displacement;

    if (target.is_loaded && !space_read_word(frame->space, value, &value))
        return 0;
    return value & ~frame->space->signature_mask;
}

static bool could_be_entry(const struct frame *frame, uint64_t address)
{
    return address != 0 && position_pc(frame->at) - address < MAX_FUNCTION_SIZE;
}

static uint64_t pass_plt(const struct frame *frame, uint64_t address)
{
    struct instruction first = decode_at(frame->space, address, MAX_INSTRUCTION_SIZE);
    uint64_t end = address + first.size;

    /* The marker that lets an indirect branch land. */
    if (first.kind == INSTRUCTION_PROLOGUE && first.growth == 0) {
        first = decode_at(frame->space, end, MAX_INSTRUCTION_SIZE);
        end += first.size;
    }
    if (first.kind != INSTRUCTION_JUMP || first.target.base != REGISTER_NEXT_PC)
        return address;
    return evaluate_target(frame, first.target, end, 0);
}

enum callee {
    CALLEE_OTHER,   /* or this is no return address */
    CALLEE_UNKNOWN, /* it was called through a register, which may have changed since */
    CALLEE_NEAR,    /* it could be the frame's function */
};

static enum callee find_callee(const struct frame *frame, uint64_t return_address,
                               uint64_t caller_sp, uint64_t *entry)
{
    enum callee callee = CALLEE_OTHER;
    struct operand target;

    return_address &= ~frame->space->signature_mask;
    if (return_address < SMALLEST_PAGE || !sfc_site_is_code(frame->space, return_address))
        return callee;
    for (size_t size = 1; size <= MAX_INSTRUCTION_SIZE; size++) {
        if (!find_call(frame->space, return_address, size, &target))
            continue;
        *entry = evaluate_target(frame, target, return_address, caller_sp);
        if (*entry != position_pc(frame->at) && sfc_site_is_code(frame->space, *entry + 1))
            *entry = pass_plt(frame, *entry);
        if (could_be_entry(frame, *entry))
            return CALLEE_NEAR;
        if (target.base != REGISTER_NEXT_PC)
            callee = CALLEE_UNKNOWN;
    }
    return callee;
}

static void note_store(const struct arch *arch, struct site *site, uint8_t number, int32_t offset)
{
    struct frame_rule *rule = &site->rule;
    struct value_rule slot = value_rule_of(RULE_AT_CFA, 0, offset);

    if (number == arch->fp_register && rule->frame_pointer.kind == RULE_SAME)
        rule->frame_pointer = slot;
    if (rule->return_address.kind == RULE_REGISTER && number == rule->return_address.dwarf_register)
        rule->return_address = slot;
    for (unsigned index = 0; index < arch->saved_count; index++) {
        if (arch->saved[index] == number && (site->kept >> index & 1)) {
            site->kept &= ~(1U << index);
            site->stored |= 1U << index;
            site->saved[index] = offset / WORD_SIZE;
        }
    }
}

static void begin_rule(const struct arch *arch, struct site *site)
{
    site->rule = arch->entry_rule;
    site->flags |= SITE_FROM_CODE;
    site->kept = UINT16_MAX;
}

static void read_prologue(struct space *space, uint64_t address, uint64_t pc, struct site *site)
{
    int32_t *size = &site->rule.cfa.offset;

    begin_rule(space->arch, site);
    for (unsigned count = 0; count < MAX_PROLOGUE_LENGTH && address < pc; count++) {
        struct instruction next = decode_at(space, address, MAX_INSTRUCTION_SIZE);

        if (next.kind != INSTRUCTION_PROLOGUE || (uint32_t)next.growth > MAX_FRAME_SIZE ||
            (uint32_t)next.store_offset > MAX_FRAME_SIZE)
            break;
        *size += next.growth;
        for (int index = 0; index < next.stored_count; index++)
            note_store(space->arch, site, next.stored[index],
                       next.store_offset + index * WORD_SIZE - *size);
        address += next.size;
    }
    /* Only a return address that is on the stack confirms the size. */
    if (address != pc && site->rule.return_address.kind == RULE_REGISTER)
        site->flags |= SITE_SIZE_IS_ESTIMATE;
}

/* The return address that a rule based on the stack pointer gives. */
static bool read_return_address(const struct frame *frame, const struct frame_rule *rule,
                                uint64_t *value)
{
    struct value_rule place = rule->return_address;

    if (place.kind == RULE_REGISTER)
        return call_register(frame, place.dwarf_register, 0, 0, value);
    return space_read_word(frame->space, frame->at->sp + rule->cfa.offset + place.offset, value);
}

static enum callee find_callee_by_rule(const struct frame *frame, const struct frame_rule *rule,
                                       uint64_t *entry)
{
    uint64_t return_address;

    if (!read_return_address(frame, rule, &return_address))
        return CALLEE_OTHER;
    return find_callee(frame, return_address, frame->at->sp + rule->cfa.offset, entry);
}

/* Of the functions that the words of the frame could have called, the last before the PC; or 0. */
static uint64_t find_entry(const struct frame *frame)
{
    const struct position *at = frame->at;
    uint64_t to_fp = at->fp - at->sp;
    uint64_t size = to_fp < MAX_FRAME_SIZE ? to_fp + 2 * sizeof to_fp : MAX_FRAME_SIZE;
    uint64_t nearest = 0;
    uint64_t entry;
    uint64_t word;

    if (find_callee_by_rule(frame, &frame->space->arch->entry_rule, &entry) == CALLEE_NEAR)
        nearest = entry;
    for (uint64_t slot = at->sp; slot - at->sp < size; slot += WORD_SIZE) {
        if (!space_read_word(frame->space, slot, &word))
            break;
        if (find_callee(frame, word, slot + WORD_SIZE, &entry) == CALLEE_NEAR && entry > nearest)
            nearest = entry;
    }
    return nearest;
}

/* Whether the function has been found, and its rule is now in `site`. */
OWN_FRAME static bool read_function(const struct frame *frame, uint64_t entry, struct site *site)
{
    uint64_t confirmed;

    read_prologue(frame->space, entry, position_pc(frame->at), site);
    return find_callee_by_rule(frame, &site->rule, &confirmed) == CALLEE_NEAR && confirmed == entry;
}

/* A call through a bad pointer faults before the callee has done anything. */
static bool is_bad_call(const struct frame *frame, const struct site *site)
{
    struct space *space = frame->space;
    uint64_t pc = position_pc(frame->at);
    uint64_t value;

    return frame->at->is_exact && !(site->flags & SITE_IN_CODE) &&
           (sfc_space_module(space, pc) || !sfc_space_read(space, pc, 1, 0, &value)) &&
           read_return_address(frame, &space->arch->entry_rule, &value) &&
           sfc_site_is_code(space, value & ~space->signature_mask);
}

void sfc_find_rule_in_code(const struct native *native, struct space *space,
                           const struct position *at, struct site *site)
{
    const struct frame frame = {native, space, at};
    struct site found = *site;
    uint64_t entry;

    if (is_bad_call(&frame, site)) {
        begin_rule(space->arch, site);
        return;
    }
    if (!space->arch->decode || !(space->methods & TABLE_METHODS) || at->sp_is_estimate ||
        !(at->is_exact || (site->flags & SITE_IN_CODE)))
        return;
    entry = find_entry(&frame);
    if (entry != 0 && !sfc_site_has_table(space, entry + 1) && read_function(&frame, entry, &found))
        *site = found;
    else if (at->is_exact && at->fp != at->sp && (site->flags & SITE_IN_CODE) &&
             find_callee_by_rule(&frame, &space->arch->entry_rule, &entry) == CALLEE_UNKNOWN)
        site->method = 0;
}
