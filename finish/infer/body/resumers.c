/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A resumption calls the first word of its first argument. The straight code before the call shows
 * that, so a function is only decoded: no dataflow is spent on the many that resume nothing.
 */
#include "finish/infer/body/resumers.h"

#include "finish/flow/callee.h"

enum {
    /* Unoptimised, a wrapper calls await_suspend, which calls some helpers and then resume(). */
    MAX_DEPTH = 6,
};

struct resumer {
    VECTOR(uint64_t) callees;
    int8_t searched_depth; /* it resumes nothing within so many functions, itself included */
    int8_t found_depth;    /* it does within so many; 0 if that is not known */
    bool is_claimed;
};

/* clang calls a body by name where it knows the handle. GCC does so only to begin a coroutine. */
static bool is_resumed_by_name(const char *name)
{
    struct stem stem;

    return compiler_of_body(name, &stem) == COMPILER_CLANG;
}

static bool is_straight(const struct instruction *instruction)
{
    return instruction->control == CONTROL_NEXT || instruction->control == CONTROL_BRANCH;
}

/* `start` is that of the straight code which leads to the call or the jump. */
static bool calls_first_word(struct world *world, uint64_t start, const struct instruction *call)
{
    struct instruction instruction;
    struct effects effects;
    struct state state;
    struct value handle;
    uint32_t site = 0;

    if (call->target.kind == OPERAND_CONSTANT ||
        (call->target.kind == OPERAND_MEMORY && call->target.constant != 0))
        return false;
    state_enter(&state, world);
    for (unsigned number = 0; number < world->machine->register_count; number++)
        state.registers[number] = value_opaque(number);
    for (uint64_t at = start; at < call->address && decode_at(world, at, &instruction);
         at += instruction.length)
        state_step(&state, world, &instruction, ++site, UNDECIDED, &effects);
    state_step(&state, world, call, ++site, UNDECIDED, &effects);
    return value_is_word_at(&world->terms, effects.target, &handle) &&
           value_equal(handle, state.registers[world->machine->first_argument]);
}

bool node_resumes_handle(const struct graph *graph, const struct node *node)
{
    const struct node *first = node;

    while (first > graph->nodes.items && is_straight(&first[-1].instruction) &&
           node_end(first - 1) == first->instruction.address)
        first--;
    return is_resumed_by_name(node->callee) ||
           calls_first_word(graph->world, first->instruction.address, &node->instruction);
}

/* The entry of a callee that is worth reading, or 0. */
static uint64_t entry_of(const struct world *world, struct callee callee)
{
    const struct function *function = image_function_containing(world->image, callee.address);

    if (!function || function->start != callee.address || is_body_name(callee.name) ||
        callee_is_bystander(callee.name) || callee_never_returns(callee.name))
        return 0;
    return callee.address;
}

/* Returns whether to go there is itself a resumption. */
static bool note_callee(struct world *world, int64_t target, struct resumer *resumer)
{
    struct callee callee = callee_of(world, value_constant(target));

    if (entry_of(world, callee))
        VECTOR_PUSH(&resumer->callees, callee.address);
    return is_resumed_by_name(callee.name);
}

static void scan(struct world *world, uint64_t entry, struct resumer *resumer)
{
    uint64_t end = image_function_containing(world->image, entry)->end;
    uint64_t straight = entry;
    struct instruction instruction;
    bool resumes = false;

    for (uint64_t at = entry; at < end && !resumes && decode_at(world, at, &instruction);) {
        const struct operand *target = &instruction.target;
        bool has_target = instruction.control == CONTROL_CALL ||
                          instruction.control == CONTROL_JUMP ||
                          instruction.control == CONTROL_BRANCH;

        if (has_target && target->kind != OPERAND_CONSTANT)
            resumes = calls_first_word(world, straight, &instruction);
        else if (has_target && (uint64_t)target->constant - entry >= end - entry)
            resumes = note_callee(world, target->constant, resumer);
        at += instruction.length;
        if (!is_straight(&instruction))
            straight = at;
    }
    resumer->searched_depth = 1;
    resumer->found_depth = resumes ? 1 : 0;
}

static struct resumer *resumer_at(struct resumers *resumers, uint64_t entry)
{
    return interned_record(&resumers->functions, &entry, sizeof entry, sizeof(struct resumer));
}

static bool resumes_within(struct resumers *resumers, struct world *world, uint64_t entry,
                           int8_t depth)
{
    struct resumer *resumer = resumer_at(resumers, entry);

    if (resumer->searched_depth == 0)
        scan(world, entry, resumer);
    if (resumer->found_depth != 0 && resumer->found_depth <= depth)
        return true;
    if (depth <= resumer->searched_depth)
        return false;
    VECTOR_FOR_EACH (callee, &resumer->callees) {
        if (resumes_within(resumers, world, *callee, (int8_t)(depth - 1))) {
            resumer->found_depth = depth;
            return true;
        }
    }
    resumer->searched_depth = depth;
    return false;
}

uint64_t resumers_callee(struct resumers *resumers, struct world *world, const struct node *node)
{
    uint64_t entry = entry_of(world, callee_of(world, node->target));

    return entry && resumes_within(resumers, world, entry, MAX_DEPTH) ? entry : 0;
}

bool resumers_claim(struct resumers *resumers, uint64_t entry)
{
    struct resumer *resumer = resumer_at(resumers, entry);
    bool is_first = !resumer->is_claimed;

    resumer->is_claimed = true;
    return is_first;
}

static void clear_resumer(void *record)
{
    VECTOR_FREE(&((struct resumer *)record)->callees);
}

void resumers_free(struct resumers *resumers)
{
    resumers->functions.clear_record = clear_resumer;
    interned_free(&resumers->functions);
}
