/* SPDX-License-Identifier: MIT */
/* A stack machine, as in section 2.5 of DWARF 5. Its depth and its number of steps are bounded. */
#include "libsframe-coro/formats/expression.h"

enum {
    MAX_DEPTH = 16,
    MAX_STEPS = 1024, /* an expression can loop */
    WORD_BITS = 64,
};

/* Any fault fails `rest`, which ends the evaluation. */
struct evaluation {
    const struct expression_frame *frame;
    struct bytes whole;
    struct bytes rest;
    unsigned depth;
    uint64_t stack[MAX_DEPTH];
};

static void push(struct evaluation *state, uint64_t value)
{
    if (state->depth == MAX_DEPTH)
        bytes_fail(&state->rest);
    else
        state->stack[state->depth++] = value;
}

static uint64_t peek(struct evaluation *state, unsigned below_top)
{
    if (below_top < state->depth)
        return state->stack[state->depth - 1 - below_top];
    bytes_fail(&state->rest);
    return 0;
}

static uint64_t pop(struct evaluation *state)
{
    uint64_t value = peek(state, 0);

    state->depth -= state->depth > 0;
    return value;
}

/* Moves the top entry below the `count` others that are next to it. */
static void sink(struct evaluation *state, unsigned count)
{
    uint64_t top = peek(state, 0);

    peek(state, count);
    if (state->rest.failed)
        return;
    for (unsigned index = state->depth - 1; count > 0; count--, index--) {
        state->stack[index] = state->stack[index - 1];
        state->stack[index - 1] = top;
    }
}

static void push_register(struct evaluation *state, uint64_t number)
{
    int64_t offset = sfc_bytes_sleb128(&state->rest);
    uint64_t value = 0;

    if (number >= RULE_REGISTER_LIMIT || !state->frame->read_register(state->frame, number, &value))
        bytes_fail(&state->rest);
    push(state, value + offset);
}

static void load(struct evaluation *state, size_t size)
{
    uint64_t address = pop(state);
    uint64_t value = 0;

    if (state->rest.failed || size == 0 || size > sizeof value ||
        !state->frame->read_memory(state->frame, address, size, &value))
        bytes_fail(&state->rest);
    push(state, value);
}

static void push_constant(struct evaluation *state, unsigned form)
{
    unsigned size = 1U << (form / 2);
    bool is_signed = form % 2;

    push(state, is_signed ? (uint64_t)bytes_signed(&state->rest, size)
                          : bytes_unsigned(&state->rest, size));
}

static void jump_if(struct evaluation *state, bool is_taken)
{
    int64_t distance = bytes_signed(&state->rest, sizeof(int16_t));

    if (is_taken && !state->rest.failed)
        state->rest =
            bytes_from(state->whole, state->rest.address - state->whole.address + distance);
}

/* False if the operation is not one of two operands, or has no result. */
static bool combine(uint8_t operation, uint64_t left, uint64_t right, uint64_t *result)
{
    int64_t signed_left = (int64_t)left;
    int64_t signed_right = (int64_t)right;

    switch (operation) {
    case EXPRESSION_AND:
        *result = left & right;
        return true;
    case EXPRESSION_OR:
        *result = left | right;
        return true;
    case EXPRESSION_XOR:
        *result = left ^ right;
        return true;
    case EXPRESSION_PLUS:
        *result = left + right;
        return true;
    case EXPRESSION_MINUS:
        *result = left - right;
        return true;
    case EXPRESSION_MUL:
        *result = left * right;
        return true;
    case EXPRESSION_DIV:
        if (right == 0)
            return false;
        /* The processor traps on the least number divided by -1. */
        *result = signed_right == -1 ? -left : (uint64_t)(signed_left / signed_right);
        return true;
    case EXPRESSION_MOD:
        if (right == 0)
            return false;
        *result = left % right;
        return true;
    case EXPRESSION_SHL:
        *result = right < WORD_BITS ? left << right : 0;
        return true;
    case EXPRESSION_SHR:
        *result = right < WORD_BITS ? left >> right : 0;
        return true;
    case EXPRESSION_SHRA:
        *result = signed_left >> (right < WORD_BITS ? right : WORD_BITS - 1);
        return true;
    case EXPRESSION_EQ:
    case EXPRESSION_NE:
        *result = (left == right) == (operation == EXPRESSION_EQ);
        return true;
    case EXPRESSION_LT:
    case EXPRESSION_GE:
        *result = (signed_left < signed_right) == (operation == EXPRESSION_LT);
        return true;
    case EXPRESSION_GT:
    case EXPRESSION_LE:
        *result = (signed_left > signed_right) == (operation == EXPRESSION_GT);
        return true;
    default:
        return false;
    }
}

static void calculate(struct evaluation *state, uint8_t operation)
{
    uint64_t top = pop(state);
    uint64_t result = 0;

    if (operation == EXPRESSION_PLUS_UCONST)
        result = top + sfc_bytes_uleb128(&state->rest);
    else if (operation == EXPRESSION_ABS)
        result = (int64_t)top < 0 ? -top : top;
    else if (operation == EXPRESSION_NEG)
        result = -top;
    else if (operation == EXPRESSION_NOT)
        result = ~top;
    else if (!combine(operation, pop(state), top, &result))
        bytes_fail(&state->rest);
    push(state, result);
}

static void step(struct evaluation *state)
{
    struct bytes *rest = &state->rest;
    uint8_t operation = bytes_u8(rest);

    switch (operation) {
    case EXPRESSION_LIT0 ... EXPRESSION_LIT31:
        push(state, operation - EXPRESSION_LIT0);
        break;
    case EXPRESSION_CONST1U ... EXPRESSION_CONST8S:
        push_constant(state, operation - EXPRESSION_CONST1U);
        break;
    case EXPRESSION_CONSTU:
        push(state, sfc_bytes_uleb128(rest));
        break;
    case EXPRESSION_CONSTS:
        push(state, sfc_bytes_sleb128(rest));
        break;
    case EXPRESSION_BREG0 ... EXPRESSION_BREG31:
        push_register(state, operation - EXPRESSION_BREG0);
        break;
    case EXPRESSION_BREGX:
        push_register(state, sfc_bytes_uleb128(rest));
        break;
    case EXPRESSION_DEREF:
        load(state, sizeof(uint64_t));
        break;
    case EXPRESSION_DEREF_SIZE:
        load(state, bytes_u8(rest));
        break;
    case EXPRESSION_DUP:
    case EXPRESSION_OVER:
        push(state, peek(state, operation == EXPRESSION_OVER));
        break;
    case EXPRESSION_PICK:
        push(state, peek(state, bytes_u8(rest)));
        break;
    case EXPRESSION_DROP:
        pop(state);
        break;
    case EXPRESSION_SWAP:
    case EXPRESSION_ROT:
        sink(state, operation == EXPRESSION_ROT ? 2 : 1);
        break;
    case EXPRESSION_SKIP:
    case EXPRESSION_BRA:
        jump_if(state, operation == EXPRESSION_SKIP || pop(state) != 0);
        break;
    case EXPRESSION_NOP:
        break;
    default:
        calculate(state, operation);
    }
}

bool sfc_expression_evaluate(struct bytes eh_frame, struct value_rule rule,
                             const struct expression_frame *frame, uint64_t *value)
{
    struct bytes block = bytes_from(eh_frame, (uint32_t)(rule.offset - eh_frame.address));
    struct evaluation state;

    state.frame = frame;
    state.whole = bytes_take(&block, sfc_bytes_uleb128(&block));
    state.rest = state.whole;
    state.depth = 0;
    push(&state, frame->cfa);
    for (unsigned steps = 0; state.rest.left > 0 && steps < MAX_STEPS; steps++)
        step(&state);
    if (state.rest.left > 0)
        return false;
    if (rule.kind == RULE_AT_EXPRESSION)
        load(&state, sizeof(uint64_t));
    *value = pop(&state);
    return !state.rest.failed;
}
