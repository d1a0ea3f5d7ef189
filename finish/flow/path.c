/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/flow/path.h"

#include <string.h>

#include "binary/lowering.h"
#include "finish/flow/callee.h"

enum {
    MAX_FORKS = 48,
    /* In bytes: room for an accessor or a short await_suspend, unoptimised and with sanitizers. */
    MAX_CALLEE_SIZE = 1024,
};

static bool give_up(struct explorer *explorer)
{
    explorer->is_incomplete = true;
    return false;
}

static void move_stack_pointer(const struct world *world, struct state *state, int direction)
{
    const struct machine *machine = world->machine;
    struct value *pointer = &state->registers[machine->stack_pointer];

    *pointer = value_plus(*pointer, (int64_t)direction * machine->return_address_size);
}

static bool return_to_caller(struct explorer *explorer, struct path *path)
{
    if (path->depth == 0)
        return false;
    path->address = path->returns[--path->depth];
    move_stack_pointer(explorer->world, &path->state, 1);
    state_release_stack(&path->state, explorer->world);
    return true;
}

static bool is_worth_entering(const struct world *world, const struct callee *callee)
{
    const struct function *function = image_function_containing(world->image, callee->address);

    return function && function->end - function->start <= MAX_CALLEE_SIZE &&
           !callee_is_instrumentation(callee->name) && !callee_frees(callee->name);
}

static bool reports_a_fault(const char *name)
{
    return callee_never_returns(name) || strstr(name, "san_handle_") || strstr(name, "san_report_");
}

static bool call(struct explorer *explorer, struct path *path, struct value target, bool is_tail)
{
    struct callee callee = callee_of(explorer->world, target);

    if (reports_a_fault(callee.name))
        return false;
    if (path->depth < MAX_CALL_DEPTH && (path->is_marked || !explorer->enters_only_if_marked) &&
        is_worth_entering(explorer->world, &callee)) {
        if (!is_tail) {
            path->returns[path->depth++] = path->address;
            move_stack_pointer(explorer->world, &path->state, -1);
        }
        path->address = callee.address;
        return true;
    }
    if (explorer->observe_opaque_call && !callee_is_instrumentation(callee.name) &&
        !explorer->observe_opaque_call(explorer, path))
        return false;

    uint64_t spared = callee_spares_frame_in(explorer->world, &path->state, target);

    state_call(&path->state, explorer->world, explorer->next_site++);
    state_keep_frame_in(&path->state, spared);
    return !is_tail || return_to_caller(explorer, path);
}

static bool jump(struct explorer *explorer, struct path *path, struct value target)
{
    const struct image *image = explorer->world->image;

    if (target.term != TERM_ZERO) {
        const struct term *load = value_last_load(&explorer->world->terms, target);

        if (load && load->constant != WORD_SIZE)
            return give_up(explorer); /* a switch */
        return call(explorer, path, target, true);
    }

    const struct symbol *symbol = image_symbol_at(image, target.offset);
    const struct function *from = image_function_containing(image, path->address - 1);
    bool is_local = from && from == image_function_containing(image, target.offset);

    if (!is_local && (symbol ? !is_cold_part_name(symbol->name)
                             : *callee_of(explorer->world, target).name != '\0'))
        return call(explorer, path, target, true);
    path->address = target.offset;
    return true;
}

/* Returns whether the path goes on. */
static bool execute(struct explorer *explorer, struct path *path,
                    const struct instruction *instruction, enum verdict verdict)
{
    struct effects effects;

    state_step(&path->state, explorer->world, instruction, explorer->next_site++, verdict,
               &effects);
    path->address += instruction->length;
    path->outer_steps += path->depth == 0;
    /* Forgetting a store would make a later load look like the frame's own value. */
    if (path->state.cell_count == MAX_CELLS)
        return give_up(explorer);
    if (!explorer->observe(explorer, path, instruction, &effects))
        return false;

    switch (instruction->control) {
    case CONTROL_NEXT:
        return true;
    case CONTROL_BRANCH:
        return verdict == FAILS || jump(explorer, path, effects.target);
    case CONTROL_JUMP:
        return jump(explorer, path, effects.target);
    case CONTROL_CALL:
        return call(explorer, path, effects.target, false);
    case CONTROL_RETURN:
        return return_to_caller(explorer, path);
    default:
        return false;
    }
}

static bool is_conditional(const struct instruction *instruction)
{
    return instruction->control == CONTROL_BRANCH ||
           (instruction->operation_count > 0 && instruction->operations[0].opcode == OP_SELECT);
}

static bool step(struct explorer *explorer, struct path *path)
{
    struct instruction instruction;

    if (explorer->steps_left == 0 || !decode_at(explorer->world, path->address, &instruction))
        return give_up(explorer);
    explorer->steps_left--;
    if (!is_conditional(&instruction))
        return execute(explorer, path, &instruction, UNDECIDED);

    struct comparison comparison = state_condition(&path->state, explorer->world, &instruction);
    enum verdict verdict =
        comparison_decide(explorer->world, &comparison, instruction.condition, NULL);

    if (verdict != UNDECIDED)
        return execute(explorer, path, &instruction, verdict);
    if (path->forks++ == MAX_FORKS)
        return give_up(explorer);

    /* Forward branches first: a sanitizer's checks skip their reports that way, and loops end. */
    bool goes_forward = (uint64_t)instruction.target.constant > instruction.address;
    struct path other = *path;

    if (execute(explorer, &other, &instruction, goes_forward ? HOLDS : FAILS))
        explore(explorer, &other);
    return execute(explorer, path, &instruction, goes_forward ? FAILS : HOLDS);
}

void explore(struct explorer *explorer, struct path *path)
{
    path->state.remembers_all_memory = true;
    while (step(explorer, path))
        continue;
}
