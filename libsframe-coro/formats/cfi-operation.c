/* SPDX-License-Identifier: MIT */
/*
 * Decodes call frame instructions. The usual expressions are matched, and become rules that need no
 * evaluation: those of signal trampolines, realigned stacks and the x86-64 PLT. For any other, the
 * rule says where the expression is.
 */
#include "libsframe-coro/formats/cfi-operation.h"

#include "libsframe-coro/formats/expression.h"

/* The reader cannot depend on elfutils for <dwarf.h>. */
enum {
    DW_CFA_nop = 0x00,
    DW_CFA_set_loc = 0x01,
    DW_CFA_advance_loc1 = 0x02,
    DW_CFA_advance_loc2 = 0x03,
    DW_CFA_advance_loc4 = 0x04,
    DW_CFA_offset_extended = 0x05,
    DW_CFA_restore_extended = 0x06,
    DW_CFA_undefined = 0x07,
    DW_CFA_same_value = 0x08,
    DW_CFA_register = 0x09,
    DW_CFA_remember_state = 0x0a,
    DW_CFA_restore_state = 0x0b,
    DW_CFA_def_cfa = 0x0c,
    DW_CFA_def_cfa_register = 0x0d,
    DW_CFA_def_cfa_offset = 0x0e,
    DW_CFA_def_cfa_expression = 0x0f,
    DW_CFA_expression = 0x10,
    DW_CFA_offset_extended_sf = 0x11,
    DW_CFA_def_cfa_sf = 0x12,
    DW_CFA_def_cfa_offset_sf = 0x13,
    DW_CFA_val_offset = 0x14,
    DW_CFA_val_offset_sf = 0x15,
    DW_CFA_val_expression = 0x16,
    DW_CFA_AARCH64_negate_ra_state_with_pc = 0x2c,
    DW_CFA_AARCH64_negate_ra_state = 0x2d,
    DW_CFA_GNU_args_size = 0x2e,
    DW_CFA_GNU_negative_offset_extended = 0x2f,
    /* These three hold an operand in their low bits. */
    DW_CFA_advance_loc = 0x40,
    DW_CFA_offset = 0x80,
    DW_CFA_restore = 0xc0,
    INLINE_OPERAND_MASK = 0x3f,
};

/* Passes the next byte if it is this one. */
static bool match(struct bytes *expression, uint8_t wanted)
{
    struct bytes rest = *expression;

    if (bytes_u8(&rest) != wanted || rest.failed)
        return false;
    *expression = rest;
    return true;
}

/* Matches "+ (((rip & 15) >= N) << 3)", and returns N; 0 if that is not what follows. */
static uint8_t match_plt_term(struct bytes *expression)
{
    struct bytes rest = *expression;

    if (!match(&rest, EXPRESSION_BREG0 + DWARF_X86_64_RA) || !match(&rest, 0) ||
        !match(&rest, EXPRESSION_LIT0 + PLT_ENTRY_SIZE - 1) || !match(&rest, EXPRESSION_AND))
        return 0;

    uint8_t push_offset = bytes_u8(&rest) - EXPRESSION_LIT0;

    if (push_offset == 0 || push_offset >= PLT_ENTRY_SIZE || !match(&rest, EXPRESSION_GE) ||
        !match(&rest, EXPRESSION_LIT0 + __builtin_ctz(PLT_PUSH_SIZE)) ||
        !match(&rest, EXPRESSION_SHL) || !match(&rest, EXPRESSION_PLUS))
        return 0;
    *expression = rest;
    return push_offset;
}

/* Passes an expression, and gives the rule for its value. `plt_push_offset` may be NULL. */
static struct value_rule read_expression(struct bytes *program, uint8_t *plt_push_offset)
{
    const struct value_rule unmatched = {.kind = RULE_EXPRESSION,
                                         .offset = (int32_t)program->address};
    struct bytes expression = bytes_take(program, sfc_bytes_uleb128(program));
    uint8_t first = bytes_u8(&expression);

    if (first < EXPRESSION_BREG0 || first > EXPRESSION_BREG31)
        return unmatched;

    int64_t offset = sfc_bytes_sleb128(&expression);
    enum rule_kind kind = RULE_REGISTER;
    uint64_t addend = 0;

    if (match(&expression, EXPRESSION_DEREF)) {
        if (match(&expression, EXPRESSION_PLUS_UCONST))
            addend = sfc_bytes_uleb128(&expression);
        kind = addend ? RULE_AT_REGISTER_PLUS : RULE_AT_REGISTER;
    } else if (plt_push_offset) {
        *plt_push_offset = match_plt_term(&expression);
    }

    struct value_rule rule = value_rule_of(kind, first - EXPRESSION_BREG0, offset);

    if (expression.failed || expression.left > 0 || addend > INT16_MAX || rule.kind != kind)
        return unmatched;
    rule.addend = addend;
    return rule;
}

/* The rule for a value that is stored where an expression says. */
static struct value_rule read_address_expression(struct bytes *program)
{
    const struct value_rule unmatched = {.kind = RULE_AT_EXPRESSION,
                                         .offset = (int32_t)program->address};
    struct value_rule rule = read_expression(program, NULL);

    if (rule.kind != RULE_REGISTER)
        return unmatched;
    rule.kind = RULE_AT_REGISTER;
    return rule;
}

static uint8_t column_of(uint64_t dwarf_register)
{
    return dwarf_register < RULE_REGISTER_LIMIT ? dwarf_register : RULE_REGISTER_LIMIT;
}

/* Unsigned, so that hostile operands wrap. */
static uint64_t factored(const struct eh_fde *fde, uint64_t operand)
{
    return operand * (uint64_t)fde->data_alignment;
}

/* Reads the operands after the register, for an instruction that gives a register a rule. */
static struct value_rule read_register_rule(struct bytes *program, const struct eh_fde *fde,
                                            uint8_t opcode)
{
    switch (opcode) {
    case DW_CFA_offset_extended:
        return value_rule_of(RULE_AT_CFA, 0, factored(fde, sfc_bytes_uleb128(program)));
    case DW_CFA_offset_extended_sf:
        return value_rule_of(RULE_AT_CFA, 0, factored(fde, sfc_bytes_sleb128(program)));
    case DW_CFA_GNU_negative_offset_extended:
        return value_rule_of(RULE_AT_CFA, 0, -factored(fde, sfc_bytes_uleb128(program)));
    case DW_CFA_val_offset:
        return value_rule_of(RULE_CFA, 0, factored(fde, sfc_bytes_uleb128(program)));
    case DW_CFA_val_offset_sf:
        return value_rule_of(RULE_CFA, 0, factored(fde, sfc_bytes_sleb128(program)));
    case DW_CFA_register:
        return value_rule_of(RULE_REGISTER, sfc_bytes_uleb128(program), 0);
    case DW_CFA_expression:
        return read_address_expression(program);
    case DW_CFA_val_expression:
        return read_expression(program, NULL);
    case DW_CFA_undefined:
        return (struct value_rule){.kind = RULE_UNDEFINED};
    default:
        return (struct value_rule){.kind = RULE_SAME};
    }
}

static enum cfi_action decode_cfa(struct bytes *program, const struct eh_fde *fde, uint8_t opcode,
                                  struct cfi_operation *operation)
{
    switch (opcode) {
    case DW_CFA_def_cfa_offset:
        operation->number = sfc_bytes_uleb128(program);
        return CFI_SET_CFA_OFFSET;
    case DW_CFA_def_cfa_offset_sf:
        operation->number = factored(fde, sfc_bytes_sleb128(program));
        return CFI_SET_CFA_OFFSET;
    case DW_CFA_def_cfa_register:
        operation->column = column_of(sfc_bytes_uleb128(program));
        return CFI_SET_CFA_BASE;
    case DW_CFA_def_cfa:
        operation->column = column_of(sfc_bytes_uleb128(program));
        operation->number = sfc_bytes_uleb128(program);
        return CFI_SET_CFA;
    case DW_CFA_def_cfa_sf:
        operation->column = column_of(sfc_bytes_uleb128(program));
        operation->number = factored(fde, sfc_bytes_sleb128(program));
        return CFI_SET_CFA;
    case DW_CFA_def_cfa_expression:
        operation->rule = read_expression(
            program, fde->machine == EM_X86_64 ? &operation->plt_push_offset : NULL);
        return CFI_SET_CFA_EXPRESSION;
    default:
        return CFI_UNSUPPORTED;
    }
}

static enum cfi_action decode_extended(struct bytes *program, const struct eh_fde *fde,
                                       uint8_t opcode, struct cfi_operation *operation)
{
    switch (opcode) {
    case DW_CFA_nop:
        return CFI_NOTHING;
    case DW_CFA_set_loc:
        operation->number = sfc_bytes_pointer(program, fde->pointer_encoding);
        return CFI_SET_LOCATION;
    case DW_CFA_advance_loc1:
    case DW_CFA_advance_loc2:
    case DW_CFA_advance_loc4:
        operation->number =
            bytes_unsigned(program, 1U << (opcode - DW_CFA_advance_loc1)) * fde->code_alignment;
        return CFI_ADVANCE;
    case DW_CFA_offset_extended:
    case DW_CFA_offset_extended_sf:
    case DW_CFA_GNU_negative_offset_extended:
    case DW_CFA_val_offset:
    case DW_CFA_val_offset_sf:
    case DW_CFA_register:
    case DW_CFA_expression:
    case DW_CFA_val_expression:
    case DW_CFA_undefined:
    case DW_CFA_same_value:
        operation->column = column_of(sfc_bytes_uleb128(program));
        operation->rule = read_register_rule(program, fde, opcode);
        return CFI_SET_REGISTER;
    case DW_CFA_restore_extended:
        operation->column = column_of(sfc_bytes_uleb128(program));
        return CFI_RESTORE_REGISTER;
    case DW_CFA_remember_state:
        return CFI_REMEMBER_STATE;
    case DW_CFA_restore_state:
        return CFI_RESTORE_STATE;
    case DW_CFA_AARCH64_negate_ra_state:
    case DW_CFA_AARCH64_negate_ra_state_with_pc:
        return fde->machine == EM_AARCH64 ? CFI_NEGATE_RA_STATE : CFI_UNSUPPORTED;
    case DW_CFA_GNU_args_size:
        operation->number = sfc_bytes_uleb128(program);
        return CFI_SET_ARGUMENT_SIZE;
    default:
        return decode_cfa(program, fde, opcode, operation);
    }
}

void sfc_cfi_decode(struct bytes *program, const struct eh_fde *fde,
                    struct cfi_operation *operation)
{
    uint8_t opcode = bytes_u8(program);
    uint8_t operand = opcode & INLINE_OPERAND_MASK;

    *operation = (struct cfi_operation){.column = column_of(operand)};
    switch (opcode - operand) {
    case DW_CFA_advance_loc:
        operation->action = CFI_ADVANCE;
        operation->number = (uint64_t)operand * fde->code_alignment;
        break;
    case DW_CFA_offset:
        operation->action = CFI_SET_REGISTER;
        operation->rule = read_register_rule(program, fde, DW_CFA_offset_extended);
        break;
    case DW_CFA_restore:
        operation->action = CFI_RESTORE_REGISTER;
        break;
    default:
        operation->action = decode_extended(program, fde, opcode, operation);
    }
}
