/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A callee is run to its end, on all its paths, before the caller goes on with each that returned.
 * It has a share of the caller's budget. If none returns within that, the call counts as one to
 * unseen code, so a large function cannot hide what follows it.
 */
#include "finish/flow/path.h"

#include <libiberty/libiberty.h>
#include <string.h>
#include <sys/param.h>

#include "finish/flow/callee.h"
#include "finish/flow/jump-table.h"

enum {
    MAX_CALL_DEPTH = 24,
    /* Budgets, in instructions. */
    STEPS_FOR_STRAIGHT_CALL = 300,
    /* After so many turns of a loop, constants no longer decide its branches. */
    MAX_LAPS = 3,
    /* After so many, it is taken to be endless: `for (;;)` has no branch at which paths meet. */
    LAPS_OF_ENDLESS_LOOP = 64,
    MAX_CASES = 16,
    PATHS_FOR_SUSPENSION = 2,
    /* How much of an object on the stack unseen code is taken to read: a std::function, say. */
    PASSED_OBJECT_SIZE = 4 * WORD_SIZE,
    RECENT_EVENTS = 48,
    /* Both machines return values in the registers numbered 0 and 1. */
    RESULT_REGISTER = 0,
    RESULT_REGISTERS = 3,
};

typedef VECTOR(struct path *) path_list;

/* One call of a function, with those that it jumps to. */
struct activation {
    struct explorer *explorer;
    unsigned depth;
    uint32_t context; /* a hash of the calls that led here */
    long steps_left;
    bool must_be_straight;
    bool is_cut_short;
    meeting_list meetings;
    path_list pending;
    path_list returned;
};

static void run(struct activation *activation);

static uint32_t place_of(const struct activation *activation, const struct path *path)
{
    enum {
        MULTIPLIER = 0x01000193
    };

    return activation->context * MULTIPLIER + (uint32_t)path->address;
}

static void record(struct activation *activation, struct path *path, struct event event)
{
    event.place += place_of(activation, path) * MAX_CELLS;
    path_record(path, &activation->explorer->history, event);
}

static void enter_stage(struct activation *activation, struct path *path, uint32_t stage)
{
    if (path->stage == STAGE_FINISHED || path->stage == stage)
        return;
    path->stage = stage;
    record(activation, path, (struct event){.kind = EVENT_STAGE});
}

static bool lose(struct activation *activation, struct path *path)
{
    const struct coroutine *coroutine = activation->explorer->coroutine;

    /* With no index to show it, the coroutine may have suspended already. */
    if (activation->depth == 0 && path->stage == STAGE_RUNNING && coroutine->index_size == 0)
        enter_stage(activation, path, 0);
    record(activation, path, (struct event){.kind = EVENT_LOST});
    activation->is_cut_short = true;
    return false;
}

static bool is_creating(const struct path *path)
{
    return path->stage == STAGE_CREATING;
}

static void note_store(struct activation *activation, struct path *path, struct cell store,
                       uint32_t which)
{
    const struct coroutine *coroutine = activation->explorer->coroutine;
    struct world *world = activation->explorer->world;

    if (is_creating(path)) {
        if (coroutine && store.address.term > TERM_ZERO &&
            value_equal(store.value, value_constant(coroutine->resume))) {
            path->state.offspring = store.address;
            state_adopt_offspring(&path->state);
            enter_stage(activation, path, STAGE_RUNNING);
            /* The compiler may have filled some members first. */
            for (size_t i = 0; i < path->state.cell_count; i++) {
                if (path->state.cells[i].address.term == TERM_FRAME)
                    note_store(activation, path, path->state.cells[i], i);
            }
        }
        return;
    }
    if (value_is_on_stack(&world->terms, store.address))
        return;
    record(activation, path,
           (struct event){store.address, store.value, .place = which, .kind = EVENT_STORE,
                          .size = store.size});
    if (!coroutine || store.address.term != TERM_FRAME || store.value.term != TERM_ZERO)
        return;

    int64_t skipped = coroutine->index_offset - store.address.offset;

    if (store.address.offset == 0 && store.size == WORD_SIZE && store.value.offset == 0) {
        enter_stage(activation, path, STAGE_FINISHED);
    } else if (coroutine->index_size > 0 && skipped >= 0 &&
               skipped + coroutine->index_size <= store.size) {
        uint16_t index =
            extend((uint64_t)store.value.offset >> (skipped * 8), coroutine->index_size, false);

        /* GCC's ramp sets 0, and its body sets nothing below that of the initial suspend. */
        if (index > 0 || coroutine->compiler != COMPILER_GCC)
            enter_stage(activation, path, index);
    }
}

static void note_argument(struct activation *activation, struct path *path, struct value value,
                          uint32_t which)
{
    if (value_root(&activation->explorer->world->terms, value) == TERM_FRAME)
        record(activation, path,
               (struct event){.right = value, .place = which, .kind = EVENT_ARGUMENT});
}

static void note_passed_object(struct activation *activation, struct path *path,
                               struct value object)
{
    const struct state *state = &path->state;

    for (const struct cell *cell = state->cells; cell < state->cells + state->cell_count; cell++) {
        uint64_t offset = (uint64_t)cell->address.offset - object.offset;

        if (cell->address.term == object.term && offset < PASSED_OBJECT_SIZE)
            note_argument(activation, path, cell->value, REGISTER_COUNT + offset);
    }
}

/* No prototype says which registers are arguments. But the code has no other use for these. */
static uint32_t argument_mask(const struct world *world, const struct path *path)
{
    return (path->unread & world->machine->argument_registers) |
           1U << world->machine->first_argument;
}

static void note_unseen_call(struct activation *activation, struct path *path, struct value target)
{
    const struct world *world = activation->explorer->world;
    struct value first = path->state.registers[world->machine->first_argument];
    uint32_t arguments = argument_mask(world, path);

    record(activation, path, (struct event){target, first, .kind = EVENT_CALL});
    /* An object is not passed on by a call of its own method. */
    if (first.term != TERM_ZERO && first.term != TERM_FRAME &&
        value_is_fetched_from(&world->terms, target, first.term))
        arguments &= ~(1U << world->machine->first_argument);
    for (unsigned number = 0; arguments >> number; number++) {
        struct value argument = path->state.registers[number];

        if (arguments >> number & 1 && value_is_on_stack(&world->terms, argument))
            note_passed_object(activation, path, argument);
        else if (arguments >> number & 1)
            note_argument(activation, path, argument, number);
    }
}

static uint32_t registers_in(const struct operand *operand, bool only_for_address)
{
    uint64_t mask = 0;

    if (operand->kind == OPERAND_MEMORY && operand->index != NO_REGISTER)
        mask = UINT64_C(1) << operand->index;
    if (operand->kind == OPERAND_MEMORY ? operand->base != NO_REGISTER
                                        : operand->kind == OPERAND_REGISTER && !only_for_address)
        mask |= UINT64_C(1) << operand->base;
    return (uint32_t)mask;
}

static void note_register_uses(struct path *path, const struct instruction *instruction)
{
    for (unsigned i = 0; i < instruction->operation_count; i++) {
        const struct operation *operation = &instruction->operations[i];
        const struct operand *destination = &operation->destination;
        /* An argument is often tested first. */
        bool compares = operation->opcode == OP_COMPARE || operation->opcode == OP_TEST;

        path->unread &=
            ~(registers_in(&operation->left, compares) | registers_in(&operation->right, compares) |
              registers_in(destination, true));
        if (destination->kind == OPERAND_REGISTER)
            path->unread |= registers_in(destination, false);
    }
    path->unread &= ~registers_in(&instruction->target, false);
}

static void move_stack_pointer(const struct world *world, struct state *state, int direction)
{
    struct value *pointer = &state->registers[world->machine->stack_pointer];

    *pointer = value_plus(*pointer, (int64_t)direction * world->machine->return_address_size);
}

/* A resume function that returns has suspended or finished, though no store may have said so. */
static void leave_outermost(struct activation *activation, struct path *path)
{
    const struct coroutine *coroutine = activation->explorer->coroutine;
    struct value result = path->state.registers[RESULT_REGISTER];

    if (!coroutine)
        note_argument(activation, path, result, 0);
    else if (path->stage == STAGE_RUNNING)
        enter_stage(activation, path, coroutine->index_size ? STAGE_FINISHED : 0);
    record(activation, path, (struct event){.right = result, .kind = EVENT_RETURN});
}

static bool leave(struct activation *activation, struct path *path)
{
    struct explorer *explorer = activation->explorer;
    const struct world *world = explorer->world;

    if (activation->depth == 0) {
        leave_outermost(activation, path);
        return false;
    }
    move_stack_pointer(world, &path->state, 1);
    state_release_stack(&path->state, world);
    if (activation->must_be_straight ||
        (activation->meetings.count == 0 && activation->pending.count == 0) ||
        meeting_admits(meeting_at(&activation->meetings, 0, path->stage), path,
                       world->machine->callee_saved | RESULT_REGISTERS, world, &explorer->history))
        VECTOR_PUSH(&activation->returned, path_copy(path));
    return false;
}

/* Whether a callee could do anything with what the frame holds. */
static bool has_argument_of_ours(const struct world *world, const struct path *path)
{
    uint32_t arguments = argument_mask(world, path);

    for (unsigned number = 0; number < world->machine->register_count; number++) {
        uint32_t root = value_root(&world->terms, path->state.registers[number]);

        if ((arguments >> number & 1) && (root == TERM_FRAME || root == TERM_CFA))
            return true;
    }
    return false;
}

static bool may_enter(const struct activation *activation, const struct path *path,
                      const struct callee *callee)
{
    const struct explorer *explorer = activation->explorer;
    const struct world *world = explorer->world;
    struct value first = path->state.registers[world->machine->first_argument];

    if (!callee->address || callee_is_bystander(callee->name) ||
        !image_function_containing(world->image, callee->address))
        return false;
    /* Another coroutine's own work says nothing of this one. */
    if (is_body_name(callee->name))
        return value_equal(first, (struct value){TERM_FRAME, 0});
    if (is_creating(path))
        return false;
    return activation->depth > 0 || path->stage != STAGE_RUNNING ||
           has_argument_of_ours(world, path);
}

static struct activation activation_for_call(const struct activation *caller,
                                             const struct path *path)
{
    const struct explorer *explorer = caller->explorer;
    struct activation callee = {
        .explorer = caller->explorer,
        .depth = caller->depth + 1,
        .context = place_of(caller, path),
        .steps_left = caller->steps_left - caller->steps_left / 8,
        .must_be_straight = caller->must_be_straight,
    };

    if (caller->depth > 0)
        return callee;
    callee.must_be_straight = path->stage == STAGE_RUNNING && explorer->coroutine->index_size > 0;
    if (explorer->entered_calls) {
        VECTOR_FOR_EACH (place, explorer->entered_calls)
            callee.must_be_straight &= *place != callee.context * MAX_CELLS;
    }
    callee.steps_left = callee.must_be_straight
                            ? STEPS_FOR_STRAIGHT_CALL
                            : MIN(explorer->steps_for_call, explorer->steps_left);
    return callee;
}

/* Leaves in `returned` the paths that came back. False if the callee proved too much to follow. */
static bool enter(struct activation *caller, struct path *path, uint64_t address,
                  path_list *returned)
{
    struct explorer *explorer = caller->explorer;
    struct activation callee = activation_for_call(caller, path);
    struct path *inner = path_copy(path);
    size_t event_count = explorer->history.events.count;
    long budget = callee.steps_left;

    inner->address = address;
    inner->laps = 0;
    move_stack_pointer(explorer->world, &inner->state, -1);
    VECTOR_PUSH(&callee.pending, inner);
    run(&callee);
    if (caller->depth > 0)
        caller->steps_left -= budget - callee.steps_left;
    else if (!callee.must_be_straight)
        explorer->steps_left -= budget - callee.steps_left;
    *returned = callee.returned;
    explorer->is_cut_short |= callee.steps_left <= 0 && !callee.must_be_straight;
    if (!callee.is_cut_short || returned->count > 0)
        return true;
    if (callee.must_be_straight)
        explorer->history.events.count = event_count;
    return false;
}

/* Under ASan, unoptimised clang copies even a handle by a call. */
static void copy_small_object(struct activation *activation, struct path *path)
{
    struct world *world = activation->explorer->world;
    const struct value *registers = path->state.registers;
    struct value to = registers[world->machine->first_argument];
    struct value from = registers[world->machine->second_argument];
    struct value size = registers[world->machine->third_argument];

    if (size.term != TERM_ZERO || size.offset > PASSED_OBJECT_SIZE)
        return;
    for (int64_t at = 0; at + WORD_SIZE <= size.offset; at += WORD_SIZE) {
        struct value word = state_load(&path->state, world, value_plus(from, at), WORD_SIZE);
        struct cell store = {value_plus(to, at), word, WORD_SIZE};

        state_store(&path->state, world, store);
        note_store(activation, path, store, at / WORD_SIZE);
    }
}

static void pass_over(struct activation *activation, struct path *path, struct value target,
                      const char *name)
{
    struct explorer *explorer = activation->explorer;
    const struct world *world = explorer->world;
    struct state *state = &path->state;
    uint64_t spared = callee_spares(world, state, target);

    uint32_t arguments = callee_is_bystander(name) ? 0 : argument_mask(world, path);

    if (arguments)
        note_unseen_call(activation, path, target);
    else if (strcmp(name, "__asan_memcpy") == 0)
        copy_small_object(activation, path);
    /* What is only left in a register is not passed by reference. */
    for (unsigned number = 0; number < world->machine->register_count; number++) {
        if ((world->machine->argument_registers & ~arguments & ~spared) >> number & 1)
            state->registers[number] = (struct value){0};
    }
    path->unread = 0;
    state_call(state, world, explorer->next_site++, spared);
    if (callee_allocates(name)) {
        record(
            activation, path,
            (struct event){.right = state->registers[RESULT_REGISTER], .kind = EVENT_ALLOCATION});
    }
}

static bool reports_a_fault(const char *name)
{
    return callee_never_returns(name) ||
           (callee_is_instrumentation(name) &&
            (strstr(name, "san_handle_") || strstr(name, "san_report_")));
}

/* The calls of a suspension are dear, and much the same however the coroutine came there. */
static bool admits_call(struct activation *activation, struct path *path)
{
    struct explorer *explorer = activation->explorer;
    const struct machine *machine = explorer->world->machine;

    if (activation->depth > 0 || path->stage >= STAGE_RUNNING)
        return true;

    struct meeting *meeting = meeting_at(&activation->meetings, path->address, path->stage);

    meeting->capacity = PATHS_FOR_SUSPENSION;
    return meeting_admits(meeting, path, machine->callee_saved | machine->argument_registers,
                          explorer->world, &explorer->history);
}

/* The ABI says that they come back, even if the callee's stack could not be followed. */
static void restore_saved_registers(const struct machine *machine, struct state *state,
                                    const struct state *before)
{
    for (unsigned number = 0; number < machine->register_count; number++) {
        if (machine->callee_saved >> number & 1)
            state->registers[number] = before->registers[number];
    }
}

/* A tail call is taken for a call and a return. Returns whether this path goes on. */
static bool call(struct activation *activation, struct path *path, struct value target,
                 bool is_tail)
{
    struct explorer *explorer = activation->explorer;
    struct callee callee = callee_of(explorer->world, target);
    struct value first = path->state.registers[explorer->world->machine->first_argument];
    path_list returned = {0};
    unsigned number;

    if (callee_is_retpoline(explorer->world->machine, callee.name, &number)) {
        target = path->state.registers[number];
        callee = callee_of(explorer->world, target);
    }
    if (reports_a_fault(callee.name))
        return false;
    if (explorer->coroutine && value_equal(first, (struct value){TERM_FRAME, 0}) &&
        callee_frees(callee.name)) {
        enter_stage(activation, path, STAGE_FINISHED);
        record(activation, path, (struct event){.kind = EVENT_FREE});
    }
    if (activation->depth < MAX_CALL_DEPTH && may_enter(activation, path, &callee)) {
        if (!admits_call(activation, path))
            return false;
        if (enter(activation, path, callee.address, &returned)) {
            while (returned.count > 0) {
                struct path *back = returned.items[--returned.count];

                restore_saved_registers(explorer->world->machine, &back->state, &path->state);
                back->unread = 0;
                back->laps = path->laps;
                back->address = is_tail ? 0 : path->address;
                VECTOR_PUSH(&activation->pending, back);
            }
            VECTOR_FREE(&returned);
            return false;
        }
        if (activation->must_be_straight)
            return lose(activation, path);
    }
    pass_over(activation, path, target, callee.name);
    return !is_tail || leave(activation, path);
}

static bool follow_switch(struct activation *activation, struct path *path,
                          const struct jump_table *table)
{
    const struct world *world = activation->explorer->world;

    if (activation->must_be_straight || !table->is_bounded ||
        (table->size > MAX_CASES && activation->depth > 0))
        return lose(activation, path);
    if (!meeting_admits(meeting_at(&activation->meetings, path->address, path->stage), path,
                        UINT64_MAX, world, &activation->explorer->history))
        return false;
    for (uint64_t position = 0; position < table->size; position++) {
        struct path *taken = path_copy(path);

        record(activation, taken,
               (struct event){path->state.bounded, value_constant(position), .kind = EVENT_TEST,
                              .size = WORD_SIZE, .condition = CONDITION_EQUAL, .holds = true});
        if (jump_table_entry(world, table, position, &taken->address))
            VECTOR_PUSH(&activation->pending, taken);
        else
            free(taken);
    }
    return false;
}

static bool jump(struct activation *activation, struct path *path, struct value target)
{
    struct world *world = activation->explorer->world;
    struct jump_table table;

    if (target.term != TERM_ZERO) {
        if (*callee_of(world, target).name == '\0' &&
            jump_table_find(world, &path->state, target, &table) &&
            table.selector.term != TERM_UNKNOWN)
            return follow_switch(activation, path, &table);
        return call(activation, path, target, true);
    }

    const struct function *from = image_function_containing(world->image, path->address - 1);
    uint64_t address = target.offset;

    if (!from || address <= from->start || address >= from->end) {
        const struct symbol *symbol = image_symbol_at(world->image, address);

        if (symbol ? !is_cold_part_name(symbol->name) : *callee_of(world, target).name != '\0')
            return call(activation, path, target, true);
    }
    path->laps += address < path->address;
    path->address = address;
    return path->laps < LAPS_OF_ENDLESS_LOOP || activation->must_be_straight;
}

/* Returns whether the path goes on. */
static bool execute(struct activation *activation, struct path *path,
                    const struct instruction *instruction, enum verdict verdict)
{
    struct explorer *explorer = activation->explorer;
    struct effects effects;

    state_step(&path->state, explorer->world, instruction, explorer->next_site++, verdict,
               &effects);
    path->address += instruction->length;
    for (size_t i = 0; i < effects.store_count; i++)
        note_store(activation, path, effects.stores[i], i);
    note_register_uses(path, instruction);
    if (explorer->observe)
        explorer->observe(explorer->context, path, instruction, &effects);

    switch (instruction->control) {
    case CONTROL_NEXT:
        return true;
    case CONTROL_BRANCH:
        state_assume(&path->state, explorer->world, &effects.condition, instruction->condition,
                     verdict);
        return verdict == FAILS || jump(activation, path, effects.target);
    case CONTROL_JUMP:
        return jump(activation, path, effects.target);
    case CONTROL_CALL:
        return call(activation, path, effects.target, false);
    case CONTROL_RETURN:
        return leave(activation, path);
    default:
        return false;
    }
}

static bool is_conditional(const struct instruction *instruction)
{
    for (unsigned i = 0; i < instruction->operation_count; i++) {
        if (instruction->operations[i].opcode == OP_SELECT)
            return true;
    }
    return instruction->control == CONTROL_BRANCH;
}

/* Whether an earlier branch has shown the value that a test compares to be one constant. */
static bool fixes_operand(const struct event *earlier, const struct event *test)
{
    return event_requires_equality(earlier) && earlier->right.term == TERM_ZERO &&
           test->right.term == TERM_ZERO && value_equal(earlier->left, test->left) &&
           earlier->size >= test->size;
}

static enum verdict decide(const struct explorer *explorer, const struct path *path,
                           const struct event *test)
{
    struct comparison comparison = event_comparison(test);

    if (!comparison.is_test && comparison.left.term == comparison.right.term &&
        comparison.left.term != TERM_UNKNOWN && test->condition <= CONDITION_NOT_EQUAL) {
        comparison.left.term = TERM_ZERO;
        comparison.right.term = TERM_ZERO;
    }
    /* An address in the frame or on the stack is not null. */
    if ((comparison.left.term == TERM_FRAME || comparison.left.term == TERM_CFA) &&
        value_equal(comparison.right, comparison.is_test ? comparison.left : value_constant(0)))
        comparison = (struct comparison){value_constant(1), value_constant(0), WORD_SIZE, false};

    enum verdict verdict = comparison_decide(explorer->world, &comparison, test->condition, NULL);
    const struct event *earlier = &explorer->history.events.items[path->event];

    if (verdict != UNDECIDED || test->condition == CONDITION_OTHER)
        return verdict;
    for (int i = 0; earlier && i < RECENT_EVENTS; i++) {
        if (events_test_the_same(earlier, test))
            return earlier->holds ? HOLDS : FAILS;
        if (fixes_operand(earlier, test)) {
            comparison.left = earlier->right;
            return comparison_decide(explorer->world, &comparison, test->condition, NULL);
        }
        /* Another path may have joined here that found otherwise. */
        if (earlier->kind == EVENT_JOIN && earlier->joined != NO_EVENT)
            break;
        earlier = event_before(&explorer->history, earlier);
    }
    return UNDECIDED;
}

static bool take_side(struct activation *activation, struct path *path,
                      const struct instruction *instruction, struct event test, bool holds)
{
    test.holds = holds;
    record(activation, path, test);
    return execute(activation, path, instruction, holds ? HOLDS : FAILS);
}

/* Counts a branch that constants decide. */
static bool is_looping(struct activation *activation, const struct path *path)
{
    return path->laps > MAX_LAPS &&
           meeting_at(&activation->meetings, path->address, path->stage)->decided_count++ >
               MAX_LAPS;
}

static bool branch(struct activation *activation, struct path *path,
                   const struct instruction *instruction)
{
    struct explorer *explorer = activation->explorer;
    struct comparison comparison = state_condition(&path->state, explorer->world, instruction);
    struct event test = {
        comparison.left,
        comparison.right,
        .kind = EVENT_TEST,
        .size = comparison.size,
        .condition = instruction->condition,
        .is_test = comparison.is_test,
    };
    enum verdict verdict = decide(explorer, path, &test);
    bool goes_back = instruction->control == CONTROL_BRANCH &&
                     (uint64_t)instruction->target.constant <= instruction->address;

    if (activation->must_be_straight && verdict == UNDECIDED)
        return lose(activation, path);
    if (verdict != UNDECIDED && (activation->must_be_straight || !is_looping(activation, path)))
        return execute(activation, path, instruction, verdict);
    if (!meeting_admits(meeting_at(&activation->meetings, path->address, path->stage), path,
                        UINT64_MAX, explorer->world, &explorer->history))
        return false;

    struct path other;

    /* Forward branches first: a sanitizer's checks skip their reports that way, and loops end. */
    path_assign(&other, path);
    if (take_side(activation, &other, instruction, test, goes_back))
        VECTOR_PUSH(&activation->pending, path_copy(&other));
    return take_side(activation, path, instruction, test, !goes_back);
}

static bool is_resume_point(const struct coroutine *coroutine, uint32_t index)
{
    VECTOR_FOR_EACH (point, &coroutine->points) {
        if (point->index == index)
            return true;
    }
    return false;
}

/* After an await_suspend that declines to suspend, the code is that of a start of its own. */
static bool runs_again(const struct activation *activation, const struct path *path)
{
    if (activation->depth > 0 || path->stage >= STAGE_RUNNING)
        return false;
    /* clang stores the final index first, and no point has that. */
    if (activation->explorer->ends_at_suspension &&
        is_resume_point(activation->explorer->coroutine, path->stage))
        return true;
    VECTOR_FOR_EACH (address, &activation->explorer->coroutine->reentries) {
        if (*address == path->address)
            return true;
    }
    return false;
}

static bool step(struct activation *activation, struct path *path)
{
    struct instruction instruction;

    if (path->address == 0)
        return leave(activation, path);
    if (runs_again(activation, path))
        return false;
    if (activation->steps_left <= 0 ||
        !decode_at(activation->explorer->world, path->address, &instruction))
        return lose(activation, path);
    activation->steps_left--;
    if (is_conditional(&instruction))
        return branch(activation, path, &instruction);
    return execute(activation, path, &instruction, UNDECIDED);
}

static void run(struct activation *activation)
{
    struct path path;

    while (activation->pending.count > 0) {
        struct path *next = activation->pending.items[--activation->pending.count];

        path_assign(&path, next);
        free(next);
        while (step(activation, &path))
            continue;
    }
    VECTOR_FREE(&activation->pending);
    meetings_free(&activation->meetings);
}

void path_enter(struct explorer *explorer, struct path *path, uint64_t address, uint32_t stage)
{
    path->address = address;
    path->stage = stage;
    path->event = NO_EVENT;
    path->laps = 0;
    path->unread = 0;
    state_enter(&path->state, explorer->world);
    path->state.remembers_all_memory = true;
    path_record(path, &explorer->history, (struct event){.kind = EVENT_STAGE});
}

void path_enter_ramp(struct explorer *explorer, struct path *path, uint64_t address)
{
    path_enter(explorer, path, address, STAGE_CREATING);
    for (unsigned number = 0; number < explorer->world->machine->register_count; number++) {
        if (number != explorer->world->machine->stack_pointer)
            path->state.registers[number] = value_opaque(number);
    }
    explorer->next_site++;
}

void explore(struct explorer *explorer, struct path **starts, size_t count)
{
    struct activation outermost = {.explorer = explorer,
                                   .steps_left = explorer->steps_for_outermost};

    for (size_t i = 0; i < count; i++) {
        VECTOR_PUSH(&outermost.pending, starts[i]);
    }
    run(&outermost);
}

void explore_from(struct explorer *explorer, const struct path *start)
{
    struct path *copy = path_copy(start);

    explore(explorer, &copy, 1);
}
