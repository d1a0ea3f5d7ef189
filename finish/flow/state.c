/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A store through a pointer that is not understood is taken to miss the remembered cells. That is
 * true of the cells that matter: spill slots, whose address the program never takes.
 */
#include "finish/flow/state.h"

#include <limits.h>
#include <stddef.h>
#include <string.h>

#include "support/text.h"

/* A constant below this is a number, which a callee may change, not the address of a table. */
enum {
    LOWEST_ADDRESS = 0x200
};

/* ASan's shadow of an address is at (address >> 3) plus this, or more on some machines. */
enum {
    SHADOW_SHIFT = 3,
    LOWEST_SHADOW = 0x7fff8000,
};

static struct value opaque_at(uint32_t site, unsigned which)
{
    return value_opaque(site * ORIGINS_PER_SITE + which);
}

void state_enter(struct state *state, const struct world *world)
{
    const struct machine *machine = world->machine;

    memset(state, 0, offsetof(struct state, cells));
    state->registers[machine->first_argument] = (struct value){TERM_FRAME, 0};
    state->registers[machine->stack_pointer] =
        (struct value){TERM_CFA, -machine->return_address_size};
}

size_t state_size(const struct state *state)
{
    return offsetof(struct state, cells) + state->cell_count * sizeof(struct cell);
}

static void remove_cell(struct state *state, size_t position)
{
    struct cell *cell = &state->cells[position];

    state->cell_count--;
    memmove(cell, cell + 1, (state->cell_count - position) * sizeof *cell);
}

static bool overlaps(const struct cell *cell, struct value address, unsigned size)
{
    int64_t distance = (uint64_t)cell->address.offset - address.offset;

    return cell->address.term == address.term && distance > -(int64_t)cell->size &&
           (size == 0 || distance < (int64_t)size);
}

static void forget_memory(struct state *state, struct value address, unsigned size)
{
    for (size_t i = state->cell_count; i-- > 0;) {
        if (overlaps(&state->cells[i], address, size))
            remove_cell(state, i);
    }
}

/* A path can least do without its stack. */
static bool is_precious(const struct state *state, const struct cell *cell)
{
    return cell->value.term == TERM_FRAME ||
           (state->remembers_all_memory && cell->address.term <= TERM_CFA);
}

void state_store(struct state *state, const struct world *world, struct cell cell)
{
    size_t capacity = state->remembers_all_memory ? MAX_CELLS : MAX_STACK_CELLS;

    forget_memory(state, cell.address, cell.size);
    if (cell.address.term == TERM_UNKNOWN ||
        !(state->remembers_all_memory || value_is_on_stack(&world->terms, cell.address)))
        return;
    if (state->cell_count == capacity) {
        size_t victim = 0;

        while (victim < capacity - 1 && is_precious(state, &state->cells[victim]))
            victim++;
        remove_cell(state, victim);
    }
    state->cells[state->cell_count++] = cell;
}

/* Such as a vtable, a jump table or the GOT. */
static bool read_constant(const struct image *image, uint64_t address, unsigned size,
                          uint64_t *number)
{
    if (!image_is_read_only(image, address))
        return false;
    if (size == WORD_SIZE)
        return image_pointer_at(image, address, number);

    struct bytes bytes = image_cursor_at(image, address);

    *number = bytes_unsigned(&bytes, size);
    return !bytes.failed;
}

/* The name of the variable at an address, which may have come from the GOT; or NULL. */
static const char *global_name(const struct world *world, struct value address)
{
    struct value slot;

    if (address.term == TERM_ZERO) {
        const struct symbol *symbol = image_symbol_at(world->image, address.offset);

        return symbol ? symbol->name : NULL;
    }
    if (!value_is_word_at(&world->terms, address, &slot) || slot.term != TERM_ZERO)
        return NULL;

    const struct relocation *relocation = image_relocation_at(world->image, slot.offset);

    return relocation ? relocation->symbol : NULL;
}

/*
 * ASan branches on its shadow of each address, and on an option for where a function's variables
 * are. Both are taken to be 0, which gives the path that the code would have without it.
 */
static bool is_read_by_sanitizer(const struct world *world, struct value address, unsigned size)
{
    if (address.term != TERM_ZERO && address.offset >= LOWEST_SHADOW) {
        const struct term *term = value_term(&world->terms, address);

        return term && term->kind == TERM_SHIFT_RIGHT && term->constant == SHADOW_SHIFT;
    }

    const char *name = size == sizeof(int) ? global_name(world, address) : NULL;

    return name && starts_with(name, "__asan_option_");
}

/* GCC at -Os loads 32 bits to get at a 16-bit field, such as the suspend index. */
static struct value load_widened(const struct state *state, struct world *world,
                                 struct value address, unsigned size)
{
    if (!state->remembers_all_memory || size >= WORD_SIZE)
        return (struct value){0};
    for (const struct cell *cell = state->cells; cell < state->cells + state->cell_count; cell++) {
        if (value_equal(cell->address, address) && cell->value.term == TERM_ZERO) {
            struct value whole = value_apply(&world->terms, TERM_LOAD, address, size);
            uint64_t mask = extend(UINT64_MAX, cell->size, false);

            return value_plus(value_apply(&world->terms, TERM_AND, whole, (int64_t)~mask),
                              cell->value.offset & mask);
        }
    }
    return (struct value){0};
}

struct value state_load(const struct state *state, struct world *world, struct value address,
                        unsigned size)
{
    /* Most loads are of something that was just stored. */
    for (size_t i = state->cell_count; i-- > 0;) {
        const struct cell *cell = &state->cells[i];

        if (!overlaps(cell, address, size))
            continue;

        int64_t skipped = address.offset - cell->address.offset;
        struct value value = cell->value;

        if (skipped < 0 || skipped + size > cell->size)
            return load_widened(state, world, address, size);
        if (skipped && value.term != TERM_ZERO)
            return (struct value){0};
        if (skipped)
            value.offset = (uint64_t)value.offset >> (skipped * CHAR_BIT);
        return value_apply(&world->terms, TERM_ZERO_EXTEND, value, size);
    }
    if (size == 0 || size > WORD_SIZE || address.term == TERM_VECTORS)
        return (struct value){0};

    uint64_t number;

    if (state->remembers_all_memory && is_read_by_sanitizer(world, address, size))
        return value_constant(0);
    if (state->remembers_all_memory && address.term == TERM_ZERO &&
        address.offset >= LOWEST_ADDRESS &&
        read_constant(world->image, address.offset, size, &number))
        return value_constant(number);
    return value_apply(&world->terms, TERM_LOAD, address, size);
}

static struct value sum(struct value left, struct value right)
{
    if (right.term == TERM_ZERO)
        return value_plus(left, right.offset);
    return left.term == TERM_ZERO ? value_plus(right, left.offset) : (struct value){0};
}

static struct value address_of(const struct state *state, struct world *world,
                               const struct operand *operand)
{
    struct value address = value_constant(operand->constant);

    if (operand->kind == OPERAND_VECTOR)
        return (struct value){TERM_VECTORS, operand->constant};
    if (operand->kind != OPERAND_MEMORY)
        return (struct value){0};
    if (operand->base != NO_REGISTER)
        address = sum(state->registers[operand->base], address);
    if (operand->index != NO_REGISTER) {
        address = sum(address, value_apply(&world->terms, TERM_SHIFT_LEFT,
                                           state->registers[operand->index], operand->shift));
    }
    return address;
}

static struct value extended(struct world *world, const struct operand *operand, struct value value)
{
    return value_apply(&world->terms, operand->is_signed ? TERM_SIGN_EXTEND : TERM_ZERO_EXTEND,
                       value, operand->size);
}

static struct value read_memory(const struct state *state, struct world *world,
                                const struct operand *operand)
{
    return extended(world, operand,
                    state_load(state, world, address_of(state, world, operand), operand->size));
}

static inline struct value read_operand(const struct state *state, struct world *world,
                                        const struct operand *operand)
{
    switch (operand->kind) {
    case OPERAND_CONSTANT:
        return value_constant(operand->constant);
    case OPERAND_REGISTER:
        return value_apply(&world->terms, TERM_SHIFT_LEFT,
                           extended(world, operand, state->registers[operand->base]),
                           operand->shift);
    case OPERAND_MEMORY:
    case OPERAND_VECTOR:
        return read_memory(state, world, operand);
    default:
        return (struct value){0};
    }
}

static struct value bit_operation(struct world *world, enum term_kind kind, struct value left,
                                  struct value right)
{
    if (right.term != TERM_ZERO)
        return (struct value){0};
    /* These are the shortest ways to write -1 and 0. */
    if ((kind == TERM_OR && right.offset == -1) || (kind == TERM_AND && right.offset == 0))
        return right;
    return value_apply(&world->terms, kind, left, right.offset);
}

static bool same_register(const struct operand *left, const struct operand *right)
{
    return left->kind == OPERAND_REGISTER && right->kind == OPERAND_REGISTER &&
           left->base == right->base && left->shift == right->shift;
}

static struct value result_of(const struct state *state, struct world *world,
                              const struct operation *operation, enum verdict choice)
{
    if (operation->opcode == OP_ADDRESS)
        return address_of(state, world, &operation->left);
    if (operation->opcode == OP_XOR && same_register(&operation->left, &operation->right))
        return value_constant(0);

    struct value left = read_operand(state, world, &operation->left);
    struct value right = read_operand(state, world, &operation->right);

    switch (operation->opcode) {
    case OP_MOVE:
        return left;
    case OP_ADD:
        return sum(left, right);
    case OP_SUBTRACT:
        if (right.term == TERM_ZERO)
            return value_plus(left, -(uint64_t)right.offset);
        break;
    case OP_AND:
        return bit_operation(world, TERM_AND, left, right);
    case OP_OR:
        return bit_operation(world, TERM_OR, left, right);
    case OP_XOR:
        return bit_operation(world, TERM_XOR, left, right);
    case OP_SHIFT_LEFT:
        return bit_operation(world, TERM_SHIFT_LEFT, left, right);
    case OP_SHIFT_RIGHT:
        return bit_operation(world, TERM_SHIFT_RIGHT, left, right);
    case OP_SELECT:
        if (choice != UNDECIDED || value_equal(left, right))
            return choice == HOLDS ? left : right;
        break;
    default:
        break;
    }
    return (struct value){0};
}

static struct comparison compare(const struct state *state, struct world *world,
                                 const struct operation *operation)
{
    struct comparison comparison = {
        .size = operation->left.size,
        .is_test = operation->opcode == OP_TEST,
    };

    comparison.left = read_operand(state, world, &operation->left);
    comparison.right = read_operand(state, world, &operation->right);
    return comparison;
}

static void write_result(struct state *state, struct world *world,
                         const struct operand *destination, struct value result,
                         struct effects *effects)
{
    if (destination->kind == OPERAND_REGISTER) {
        state->registers[destination->base] = result;
    } else if (destination->kind != OPERAND_UNKNOWN) {
        struct cell cell = {address_of(state, world, destination), result, destination->size};

        state_store(state, world, cell);
        if (destination->kind == OPERAND_MEMORY)
            effects->stores[effects->store_count++] = cell;
    }
}

struct comparison state_condition(const struct state *state, struct world *world,
                                  const struct instruction *instruction)
{
    /* A compare-and-swap makes its own comparison too. */
    if (instruction->compares_privately || (instruction->condition != CONDITION_OTHER &&
                                            instruction->operations[0].opcode == OP_COMPARE))
        return compare(state, world, &instruction->operations[0]);
    return state->flags;
}

void state_step(struct state *state, struct world *world, const struct instruction *instruction,
                uint32_t site, enum verdict choice, struct effects *effects)
{
    effects->store_count = 0;
    effects->condition = state_condition(state, world, instruction);
    effects->target = read_operand(state, world, &instruction->target);
    if (instruction->compares_privately)
        return;
    if (instruction->clobbers_flags)
        state->flags = (struct comparison){0};

    for (unsigned i = 0; i < instruction->operation_count; i++) {
        const struct operation *operation = &instruction->operations[i];
        const struct operand *destination = &operation->destination;

        if (operation->opcode == OP_COMPARE || operation->opcode == OP_TEST) {
            state->flags = compare(state, world, operation);
            continue;
        }

        struct value result =
            value_apply(&world->terms, TERM_ZERO_EXTEND, result_of(state, world, operation, choice),
                        destination->size);

        if (result.term == TERM_UNKNOWN)
            result = opaque_at(site, REGISTER_COUNT + i);
        write_result(state, world, destination, result, effects);
    }
}

void state_release_stack(struct state *state, const struct world *world)
{
    struct value top = state->registers[world->machine->stack_pointer];

    for (size_t i = state->cell_count; i-- > 0;) {
        struct value address = state->cells[i].address;

        if (address.term == top.term && address.offset < top.offset)
            remove_cell(state, i);
    }
}

static bool survives_call(const struct cell *cell, const struct state *state)
{
    bool is_address = cell->value.term == TERM_ZERO && cell->size == WORD_SIZE &&
                      cell->value.offset >= LOWEST_ADDRESS;

    if (state->remembers_all_memory)
        return cell->address.term != TERM_VECTORS;
    return cell->value.term == TERM_FRAME || is_address;
}

void state_call(struct state *state, const struct world *world, uint32_t site, uint64_t spared)
{
    const struct machine *machine = world->machine;

    for (unsigned number = 0; number < machine->register_count; number++) {
        /* A handle that is passed by reference may come back changed. */
        if (machine->argument_registers >> number & 1)
            forget_memory(state, state->registers[number], WORD_SIZE);
        if (!((machine->callee_saved | spared) >> number & 1))
            state->registers[number] = opaque_at(site, number);
    }
    for (size_t i = state->cell_count; i-- > 0;) {
        if (!survives_call(&state->cells[i], state))
            remove_cell(state, i);
    }
    state_release_stack(state, world);
    state->flags = (struct comparison){0};
    state->bounded = (struct value){0};
}

void state_forget(struct state *state, uint32_t term)
{
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        if (state->registers[number].term == term)
            state->registers[number] = (struct value){0};
    }
    for (size_t i = state->cell_count; i-- > 0;) {
        if (state->cells[i].value.term == term)
            remove_cell(state, i);
    }
}

static void adopt(struct value *value, struct value offspring)
{
    if (value->term == offspring.term)
        *value = (struct value){TERM_FRAME, (uint64_t)value->offset - offspring.offset};
}

void state_adopt_offspring(struct state *state)
{
    state_forget(state, TERM_FRAME);
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        adopt(&state->registers[number], state->offspring);
    for (size_t i = 0; i < state->cell_count; i++) {
        adopt(&state->cells[i].address, state->offspring);
        adopt(&state->cells[i].value, state->offspring);
    }
    state->offspring = (struct value){0};
}

void state_assume(struct state *state, const struct world *world,
                  const struct comparison *comparison, enum condition condition,
                  enum verdict verdict)
{
    bool is_below = condition == (verdict == HOLDS ? CONDITION_BELOW : CONDITION_ABOVE_OR_EQUAL);
    bool is_at_most = condition == (verdict == HOLDS ? CONDITION_BELOW_OR_EQUAL : CONDITION_ABOVE);

    if (comparison->is_test || comparison->right.term != TERM_ZERO || !(is_below || is_at_most))
        return;
    state->bounded = value_without_extension(&world->terms, comparison->left);
    state->bound = extend(comparison->right.offset, comparison->size, false) + is_at_most;
}

static bool merge_value(struct value *kept, struct value other, struct value otherwise)
{
    if (kept->term == TERM_UNKNOWN || value_equal(*kept, other) || value_equal(*kept, otherwise))
        return false;
    *kept = otherwise;
    return true;
}

static bool has_cell(const struct state *state, const struct cell *wanted)
{
    for (const struct cell *cell = state->cells; cell < state->cells + state->cell_count; cell++) {
        if (value_equal(cell->address, wanted->address))
            return cell->size == wanted->size && value_equal(cell->value, wanted->value);
    }
    return false;
}

bool state_merge(struct state *state, const struct state *other, uint32_t site)
{
    const struct value unknown = {0};
    bool same_kind_of_flags =
        state->flags.size == other->flags.size && state->flags.is_test == other->flags.is_test;
    bool changed = false;

    for (unsigned number = 0; number < SCRATCH_REGISTER; number++) {
        changed |= merge_value(&state->registers[number], other->registers[number],
                               opaque_at(site, number));
    }
    changed |=
        merge_value(&state->flags.left, same_kind_of_flags ? other->flags.left : unknown, unknown);
    changed |= merge_value(&state->flags.right, other->flags.right, unknown);
    changed |= merge_value(&state->bounded, other->bound <= state->bound ? other->bounded : unknown,
                           unknown);
    changed |= merge_value(&state->offspring, other->offspring, unknown);
    for (size_t i = state->cell_count; i-- > 0;) {
        if (!has_cell(other, &state->cells[i])) {
            remove_cell(state, i);
            changed = true;
        }
    }
    return changed;
}
