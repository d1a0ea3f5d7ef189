/* SPDX-License-Identifier: MIT */
/*
 * Runs an FDE's program to give its rows.
 *
 * A look-up runs in signal handlers, and has no room for copies of the state. So at
 * DW_CFA_remember_state it looks ahead: if the matching restore comes before the wanted address,
 * what lies between has no effect and is skipped; if not, the remembered state is never needed.
 * And DW_CFA_restore reads the CIE again, rather than keep the initial state.
 */
#include "libsframe-coro/formats/cfi-operation.h"

enum {
    MAX_REMEMBERED = 8 /* compilers need 1 */
};

/* The state that DW_CFA_remember_state saves, besides the registers' rules. */
struct frame_state {
    /* An expression hides the base and the offset, and hand-written code goes back to them. */
    bool has_expression;
    uint8_t plt_push_offset;
    bool is_signed;
    uint8_t base;
    int64_t offset;
    struct value_rule expression;
};

struct interpreter {
    const struct eh_fde *fde;
    struct bytes program;
    uint64_t location;
    uint32_t initial_columns; /* a bit for each register that the CIE gives a rule */
    struct frame_state state;
    struct eh_row *row; /* holds the registers' rules */
};

static struct value_rule initial_rule(const struct interpreter *interpreter, uint8_t column)
{
    struct value_rule rule = {.kind = RULE_SAME};
    struct bytes program = interpreter->fde->initial_program;
    struct cfi_operation operation;

    if (!(interpreter->initial_columns & (UINT32_C(1) << column)))
        return rule;
    while (program.left > 0) {
        sfc_cfi_decode(&program, interpreter->fde, &operation);
        if (operation.action == CFI_SET_REGISTER && operation.column == column)
            rule = operation.rule;
    }
    return rule;
}

/* Carries out an operation that neither moves the location nor uses the stack of states. */
static inline enum format_status apply(struct interpreter *interpreter,
                                       const struct cfi_operation *operation)
{
    struct frame_state *state = &interpreter->state;
    uint8_t column = operation->column;

    switch (operation->action) {
    case CFI_NOTHING:
        break;
    case CFI_SET_CFA:
        state->offset = (int64_t)operation->number;
        __attribute__((fallthrough));
    case CFI_SET_CFA_BASE:
        state->base = column;
        state->has_expression = false;
        break;
    case CFI_SET_CFA_OFFSET:
        state->offset = (int64_t)operation->number;
        break;
    case CFI_SET_CFA_EXPRESSION:
        state->has_expression = true;
        state->expression = operation->rule;
        state->plt_push_offset = operation->plt_push_offset;
        break;
    case CFI_SET_REGISTER:
        if (column < RULE_REGISTER_LIMIT)
            interpreter->row->registers[column] = operation->rule;
        break;
    case CFI_RESTORE_REGISTER:
        if (column < RULE_REGISTER_LIMIT)
            interpreter->row->registers[column] = initial_rule(interpreter, column);
        break;
    case CFI_NEGATE_RA_STATE:
        state->is_signed = !state->is_signed;
        break;
    case CFI_SET_ARGUMENT_SIZE:
        interpreter->row->argument_size = operation->number;
        break;
    case CFI_RESTORE_STATE: /* with none remembered */
        return FORMAT_DAMAGED;
    default:
        return FORMAT_UNSUPPORTED;
    }
    return FORMAT_OK;
}

/* Runs the CIE's program. */
static enum format_status start(struct interpreter *interpreter, const struct eh_fde *fde,
                                struct eh_row *row)
{
    /* Bounds the cost of DW_CFA_restore, and is ten times what a real CIE has. */
    const size_t max_initial_size = 256;
    struct bytes program = fde->initial_program;
    struct cfi_operation operation;

    if (fde->return_column >= RULE_REGISTER_LIMIT || program.left > max_initial_size ||
        frame_registers_of(fde->machine).stack_pointer == 0)
        return FORMAT_UNSUPPORTED;
    *row = (struct eh_row){0};
    *interpreter = (struct interpreter){
        .fde = fde,
        .program = fde->program,
        .location = fde->start,
        .state.base = RULE_REGISTER_LIMIT,
        .row = row,
    };
    while (program.left > 0) {
        sfc_cfi_decode(&program, fde, &operation);

        enum format_status status = apply(interpreter, &operation);

        if (status != FORMAT_OK)
            return status;
        if (operation.action == CFI_SET_REGISTER && operation.column < RULE_REGISTER_LIMIT)
            interpreter->initial_columns |= UINT32_C(1) << operation.column;
    }
    return program.failed ? FORMAT_DAMAGED : FORMAT_OK;
}

static uint64_t end_of(const struct eh_fde *fde)
{
    return fde->start + fde->size;
}

/* The location after an operation, which is never before the last one, nor past the FDE's end. */
static inline uint64_t location_after(const struct eh_fde *fde, uint64_t location,
                                      const struct cfi_operation *operation)
{
    uint64_t distance = 0;

    if (operation->action == CFI_ADVANCE)
        distance = operation->number;
    else if (operation->action == CFI_SET_LOCATION && operation->number > location)
        distance = operation->number - location;
    return distance < end_of(fde) - location ? location + distance : end_of(fde);
}

static bool moves_location(const struct cfi_operation *operation)
{
    return operation->action == CFI_ADVANCE || operation->action == CFI_SET_LOCATION;
}

/* Narrows a PLT's row to the part of one entry, before or after its push, that holds `address`. */
static void narrow_plt_row(struct eh_row *row, uint8_t push_offset, uint64_t address)
{
    uint64_t position = address % PLT_ENTRY_SIZE;
    bool has_pushed = position >= push_offset;
    uint64_t behind = has_pushed ? position - push_offset : position;
    uint64_t ahead = (has_pushed ? PLT_ENTRY_SIZE : push_offset) - position;
    struct value_rule *cfa = &row->rule.cfa;

    if (behind < address - row->start)
        row->start = address - behind;
    if (ahead < row->end - address)
        row->end = address + ahead;
    if (has_pushed)
        *cfa = value_rule_of(cfa->kind, cfa->dwarf_register, (int64_t)cfa->offset + PLT_PUSH_SIZE);
}

/* longjmp and setcontext give the stack pointer a rule, and use the CFA for something else. */
static bool cfa_is_stack_pointer(const struct eh_fde *fde, struct value_rule stack_pointer)
{
    return stack_pointer.kind == RULE_SAME || fde->is_signal_frame || fde->machine == EM_S390 ||
           value_rule_equal(stack_pointer, (struct value_rule){.kind = RULE_CFA});
}

/* Completes the row for `address`, given that the present state holds up to `end`. */
static void complete_row(const struct interpreter *interpreter, uint64_t address, uint64_t end)
{
    const struct eh_fde *fde = interpreter->fde;
    const struct frame_state *state = &interpreter->state;
    struct frame_registers numbers = frame_registers_of(fde->machine);
    struct eh_row *row = interpreter->row;
    struct frame_rule *rule = &row->rule;

    row->start = interpreter->location;
    row->end = end;
    rule->cfa = state->has_expression ? state->expression
                                      : value_rule_of(RULE_REGISTER, state->base, state->offset);
    if (state->has_expression && state->plt_push_offset && rule->cfa.kind == RULE_REGISTER)
        narrow_plt_row(row, state->plt_push_offset, address);
    if (!cfa_is_stack_pointer(fde, row->registers[numbers.stack_pointer]))
        rule->cfa = (struct value_rule){.kind = RULE_UNKNOWN};
    rule->frame_pointer = row->registers[numbers.frame_pointer];
    rule->return_address = row->registers[fde->return_column];
    if (rule->return_address.kind == RULE_SAME)
        rule->return_address = value_rule_of(RULE_REGISTER, fde->return_column, 0);

    rule->flags = fde->is_signal_frame ? RULE_SIGNAL_FRAME : 0;
    if (rule->return_address.kind == RULE_UNDEFINED)
        rule->flags |= RULE_OUTERMOST;
    if (state->is_signed)
        rule->flags |= RULE_RA_SIGNED | (fde->uses_key_b ? RULE_RA_KEY_B : 0);
}

/* After a DW_CFA_remember_state: skips to its restore, if that is reached by `address`. */
static bool skip_to_restore(struct interpreter *interpreter, uint64_t address)
{
    struct bytes program = interpreter->program;
    uint64_t location = interpreter->location;
    uint32_t argument_size = interpreter->row->argument_size;
    struct cfi_operation operation;

    for (size_t depth = 1; depth > 0;) {
        if (program.left == 0)
            return false;
        sfc_cfi_decode(&program, interpreter->fde, &operation);
        location = location_after(interpreter->fde, location, &operation);
        if (location > address || operation.action == CFI_UNSUPPORTED)
            return false;
        if (operation.action == CFI_SET_ARGUMENT_SIZE)
            argument_size = operation.number;
        depth += operation.action == CFI_REMEMBER_STATE;
        depth -= operation.action == CFI_RESTORE_STATE;
    }
    interpreter->program = program;
    interpreter->location = location;
    interpreter->row->argument_size = argument_size;
    return true;
}

enum format_status sfc_eh_find_row(const struct eh_fde *fde, uint64_t address, struct eh_row *row)
{
    struct interpreter interpreter;
    struct cfi_operation operation;
    uint64_t end = end_of(fde);
    unsigned remembered = 0;

    if (address - fde->start >= fde->size)
        return FORMAT_NOT_FOUND;

    enum format_status status = start(&interpreter, fde, row);

    while (status == FORMAT_OK && interpreter.program.left > 0) {
        sfc_cfi_decode(&interpreter.program, fde, &operation);
        if (moves_location(&operation)) {
            uint64_t next = location_after(fde, interpreter.location, &operation);

            if (next > address) {
                end = next;
                break;
            }
            interpreter.location = next;
        } else if (operation.action != CFI_REMEMBER_STATE) {
            status = apply(&interpreter, &operation);
        } else if (!skip_to_restore(&interpreter, address) && ++remembered > MAX_REMEMBERED) {
            status = FORMAT_UNSUPPORTED;
        }
    }
    if (status != FORMAT_OK)
        return status;
    if (interpreter.program.failed)
        return FORMAT_DAMAGED;
    complete_row(&interpreter, address, end);
    return FORMAT_OK;
}

struct state_stack {
    unsigned count;
    struct remembered_state {
        struct frame_state state;
        struct value_rule registers[RULE_REGISTER_LIMIT];
    } items[MAX_REMEMBERED];
};

static enum format_status apply_with_stack(struct interpreter *interpreter,
                                           struct state_stack *stack,
                                           const struct cfi_operation *operation)
{
    struct value_rule *registers = interpreter->row->registers;
    struct remembered_state *item;

    if (operation->action == CFI_REMEMBER_STATE && stack->count < MAX_REMEMBERED) {
        item = &stack->items[stack->count++];
        item->state = interpreter->state;
        __builtin_memcpy(item->registers, registers, sizeof item->registers);
    } else if (operation->action == CFI_RESTORE_STATE && stack->count > 0) {
        item = &stack->items[--stack->count];
        interpreter->state = item->state;
        __builtin_memcpy(registers, item->registers, sizeof item->registers);
    } else {
        return apply(interpreter, operation);
    }
    return FORMAT_OK;
}

/* Runs the program up to where the location next moves, and gives that new location. */
static enum format_status run_to_next_location(struct interpreter *interpreter,
                                               struct state_stack *stack, uint64_t *next)
{
    struct cfi_operation operation;
    enum format_status status = FORMAT_OK;

    *next = end_of(interpreter->fde);
    while (status == FORMAT_OK && interpreter->program.left > 0) {
        sfc_cfi_decode(&interpreter->program, interpreter->fde, &operation);
        if (moves_location(&operation)) {
            *next = location_after(interpreter->fde, interpreter->location, &operation);
            break;
        }
        status = apply_with_stack(interpreter, stack, &operation);
    }
    return interpreter->program.failed ? FORMAT_DAMAGED : status;
}

enum format_status sfc_eh_visit_rows(const struct eh_fde *fde,
                                     bool (*visit)(const struct eh_row *row, void *context),
                                     void *context)
{
    /* A PLT's few bytes of CFI give two rows an entry, so its size has to be bounded. */
    const uint64_t max_plt_size = UINT64_C(1) << 24;
    struct interpreter interpreter;
    struct state_stack stack;
    struct eh_row row;
    enum format_status status = start(&interpreter, fde, &row);

    stack.count = 0;
    while (status == FORMAT_OK && interpreter.location < end_of(fde)) {
        uint64_t next;

        status = run_to_next_location(&interpreter, &stack, &next);
        if (interpreter.state.plt_push_offset && fde->size > max_plt_size)
            return FORMAT_UNSUPPORTED;
        while (status == FORMAT_OK && interpreter.location < next) {
            complete_row(&interpreter, interpreter.location, next);
            if (!visit(&row, context))
                return FORMAT_OK;
            interpreter.location = row.end;
        }
    }
    return status;
}
