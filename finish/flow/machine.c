/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A store through a pointer that is not understood is taken to miss the remembered cells. That is
 * true of the cells that matter: spill slots, whose address the program never takes.
 */
#include "finish/flow/machine.h"

#include <stddef.h>
#include <string.h>

/* A constant below this is a number, which a callee may change, not the address of a table. */
enum {
    LOWEST_ADDRESS = 0x200
};

static struct value opaque_at(uint32_t site, unsigned which)
{
    return value_opaque(site * ORIGINS_PER_SITE + which);
}

void machine_enter(struct machine *machine, const struct world *world)
{
    const struct architecture *architecture = world->architecture;

    memset(machine, 0, offsetof(struct machine, cells));
    machine->registers[architecture->first_argument] = (struct value){TERM_FRAME, 0};
    machine->registers[architecture->stack_pointer] =
        (struct value){TERM_CFA, -architecture->return_address_size};
}

size_t machine_size(const struct machine *machine)
{
    return offsetof(struct machine, cells) + machine->cell_count * sizeof(struct cell);
}

static void remove_cell(struct machine *machine, size_t position)
{
    struct cell *cell = &machine->cells[position];

    machine->cell_count--;
    memmove(cell, cell + 1, (machine->cell_count - position) * sizeof *cell);
}

static bool overlaps(const struct cell *cell, struct value address, unsigned size)
{
    int64_t distance = (uint64_t)cell->address.offset - address.offset;

    return cell->address.term == address.term && distance > -(int64_t)cell->size &&
           (size == 0 || distance < (int64_t)size);
}

static void forget_memory(struct machine *machine, struct value address, unsigned size)
{
    for (size_t i = machine->cell_count; i-- > 0;) {
        if (overlaps(&machine->cells[i], address, size))
            remove_cell(machine, i);
    }
}

static void store(struct machine *machine, const struct world *world, struct cell cell)
{
    bool is_on_stack = value_is_on_stack(&world->terms, cell.address);

    forget_memory(machine, cell.address, cell.size);
    if (cell.address.term == TERM_UNKNOWN || !(is_on_stack || machine->remembers_all_memory))
        return;
    if (machine->cell_count == MAX_CELLS) {
        size_t victim = 0;

        while (victim < MAX_CELLS - 1 && machine->cells[victim].value.term == TERM_FRAME)
            victim++;
        remove_cell(machine, victim);
    }
    machine->cells[machine->cell_count++] = cell;
}

static struct value load(const struct machine *machine, struct world *world, struct value address,
                         unsigned size)
{
    for (const struct cell *cell = machine->cells; cell < machine->cells + machine->cell_count;
         cell++) {
        if (!overlaps(cell, address, size))
            continue;
        if (cell->address.offset != address.offset || cell->size < size)
            return (struct value){0};
        return value_apply(&world->terms, TERM_ZERO_EXTEND, cell->value, size);
    }
    if (size == 0 || size > WORD_SIZE)
        return (struct value){0};
    return value_apply(&world->terms, TERM_LOAD, address, size);
}

static struct value sum(struct value left, struct value right)
{
    if (right.term == TERM_ZERO)
        return value_plus(left, right.offset);
    return left.term == TERM_ZERO ? value_plus(right, left.offset) : (struct value){0};
}

static struct value address_of(const struct machine *machine, struct world *world,
                               const struct operand *operand)
{
    struct value address = value_constant(operand->constant);

    if (operand->kind != OPERAND_MEMORY)
        return (struct value){0};
    if (operand->base != NO_REGISTER)
        address = sum(machine->registers[operand->base], address);
    if (operand->index != NO_REGISTER) {
        address = sum(address, value_apply(&world->terms, TERM_SHIFT_LEFT,
                                           machine->registers[operand->index], operand->shift));
    }
    return address;
}

static struct value read_operand(const struct machine *machine, struct world *world,
                                 const struct operand *operand)
{
    enum term_kind extension = operand->is_signed ? TERM_SIGN_EXTEND : TERM_ZERO_EXTEND;
    struct value value;

    switch (operand->kind) {
    case OPERAND_CONSTANT:
        return value_constant(operand->constant);
    case OPERAND_REGISTER:
        value = machine->registers[operand->base];
        value = value_apply(&world->terms, extension, value, operand->size);
        return value_apply(&world->terms, TERM_SHIFT_LEFT, value, operand->shift);
    case OPERAND_MEMORY:
        value = load(machine, world, address_of(machine, world, operand), operand->size);
        return value_apply(&world->terms, extension, value, operand->size);
    default:
        return (struct value){0};
    }
}

static struct value bit_operation(struct world *world, enum term_kind kind, struct value left,
                                  struct value right)
{
    if (right.term != TERM_ZERO)
        return (struct value){0};
    return value_apply(&world->terms, kind, left, right.offset);
}

static bool same_register(const struct operand *left, const struct operand *right)
{
    return left->kind == OPERAND_REGISTER && right->kind == OPERAND_REGISTER &&
           left->base == right->base && left->shift == right->shift;
}

static struct value result_of(const struct machine *machine, struct world *world,
                              const struct operation *operation, enum verdict choice)
{
    if (operation->opcode == OP_ADDRESS)
        return address_of(machine, world, &operation->left);
    if (operation->opcode == OP_XOR && same_register(&operation->left, &operation->right))
        return value_constant(0);

    struct value left = read_operand(machine, world, &operation->left);
    struct value right = read_operand(machine, world, &operation->right);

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

static struct comparison compare(const struct machine *machine, struct world *world,
                                 const struct operation *operation)
{
    struct comparison comparison = {
        .size = operation->left.size,
        .is_test = operation->opcode == OP_TEST,
    };

    comparison.left = read_operand(machine, world, &operation->left);
    comparison.right = read_operand(machine, world, &operation->right);
    return comparison;
}

static void write_result(struct machine *machine, struct world *world,
                         const struct operand *destination, struct value result,
                         struct effects *effects)
{
    if (destination->kind == OPERAND_REGISTER) {
        machine->registers[destination->base] = result;
    } else if (destination->kind == OPERAND_MEMORY) {
        struct cell cell = {address_of(machine, world, destination), result, destination->size};

        store(machine, world, cell);
        effects->stores[effects->store_count++] = cell;
    }
}

struct comparison machine_condition(const struct machine *machine, struct world *world,
                                    const struct instruction *instruction)
{
    if (instruction->compares_privately)
        return compare(machine, world, &instruction->operations[0]);
    return machine->flags;
}

void machine_step(struct machine *machine, struct world *world,
                  const struct instruction *instruction, uint32_t site, enum verdict choice,
                  struct effects *effects)
{
    effects->store_count = 0;
    effects->condition = machine_condition(machine, world, instruction);
    effects->target = read_operand(machine, world, &instruction->target);
    if (instruction->compares_privately)
        return;
    if (instruction->clobbers_flags)
        machine->flags = (struct comparison){0};

    for (unsigned i = 0; i < instruction->operation_count; i++) {
        const struct operation *operation = &instruction->operations[i];
        const struct operand *destination = &operation->destination;

        if (operation->opcode == OP_COMPARE || operation->opcode == OP_TEST) {
            machine->flags = compare(machine, world, operation);
            continue;
        }

        struct value result =
            value_apply(&world->terms, TERM_ZERO_EXTEND,
                        result_of(machine, world, operation, choice), destination->size);

        if (result.term == TERM_UNKNOWN)
            result = opaque_at(site, REGISTER_COUNT + i);
        write_result(machine, world, destination, result, effects);
    }
}

void machine_release_stack(struct machine *machine, const struct world *world)
{
    struct value top = machine->registers[world->architecture->stack_pointer];

    for (size_t i = machine->cell_count; i-- > 0;) {
        struct value address = machine->cells[i].address;

        if (address.term == top.term && address.offset < top.offset)
            remove_cell(machine, i);
    }
}

static bool survives_call(const struct cell *cell, const struct machine *machine)
{
    bool is_address = cell->value.term == TERM_ZERO && cell->size == WORD_SIZE &&
                      cell->value.offset >= LOWEST_ADDRESS;

    return cell->value.term == TERM_FRAME || is_address || machine->remembers_all_memory;
}

void machine_call(struct machine *machine, const struct world *world, uint32_t site)
{
    const struct architecture *architecture = world->architecture;

    for (unsigned number = 0; number < architecture->register_count; number++) {
        /* A handle that is passed by reference may come back changed. */
        if (architecture->argument_registers >> number & 1)
            forget_memory(machine, machine->registers[number], WORD_SIZE);
        if (!(architecture->callee_saved >> number & 1))
            machine->registers[number] = opaque_at(site, number);
    }
    for (size_t i = machine->cell_count; i-- > 0;) {
        if (!survives_call(&machine->cells[i], machine))
            remove_cell(machine, i);
    }
    machine_release_stack(machine, world);
    machine->flags = (struct comparison){0};
    machine->bounded = (struct value){0};
}

void machine_keep_frame_in(struct machine *machine, uint64_t registers)
{
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        if (registers >> number & 1)
            machine->registers[number] = (struct value){TERM_FRAME, 0};
    }
}

void machine_forget(struct machine *machine, uint32_t term)
{
    for (unsigned number = 0; number < REGISTER_COUNT; number++) {
        if (machine->registers[number].term == term)
            machine->registers[number] = (struct value){0};
    }
    for (size_t i = machine->cell_count; i-- > 0;) {
        if (machine->cells[i].value.term == term)
            remove_cell(machine, i);
    }
}

static void adopt(struct value *value, struct value offspring)
{
    if (value->term == offspring.term)
        *value = (struct value){TERM_FRAME, (uint64_t)value->offset - offspring.offset};
}

void machine_adopt_offspring(struct machine *machine)
{
    machine_forget(machine, TERM_FRAME);
    for (unsigned number = 0; number < REGISTER_COUNT; number++)
        adopt(&machine->registers[number], machine->offspring);
    for (size_t i = 0; i < machine->cell_count; i++)
        adopt(&machine->cells[i].value, machine->offspring);
    machine->offspring = (struct value){0};
}

void machine_assume(struct machine *machine, const struct world *world,
                    const struct comparison *comparison, enum condition condition,
                    enum verdict verdict)
{
    bool is_below = condition == (verdict == HOLDS ? CONDITION_BELOW : CONDITION_ABOVE_OR_EQUAL);
    bool is_at_most = condition == (verdict == HOLDS ? CONDITION_BELOW_OR_EQUAL : CONDITION_ABOVE);

    if (comparison->is_test || comparison->right.term != TERM_ZERO || !(is_below || is_at_most))
        return;
    machine->bounded = value_without_extension(&world->terms, comparison->left);
    machine->bound = extend(comparison->right.offset, comparison->size, false) + is_at_most;
}

static bool merge_value(struct value *kept, struct value other, struct value otherwise)
{
    if (kept->term == TERM_UNKNOWN || value_equal(*kept, other) || value_equal(*kept, otherwise))
        return false;
    *kept = otherwise;
    return true;
}

static bool has_cell(const struct machine *machine, const struct cell *wanted)
{
    for (const struct cell *cell = machine->cells; cell < machine->cells + machine->cell_count;
         cell++) {
        if (value_equal(cell->address, wanted->address))
            return cell->size == wanted->size && value_equal(cell->value, wanted->value);
    }
    return false;
}

bool machine_merge(struct machine *machine, const struct machine *other, uint32_t site)
{
    const struct value unknown = {0};
    bool same_kind_of_flags =
        machine->flags.size == other->flags.size && machine->flags.is_test == other->flags.is_test;
    bool changed = false;

    for (unsigned number = 0; number < SCRATCH_REGISTER; number++) {
        changed |= merge_value(&machine->registers[number], other->registers[number],
                               opaque_at(site, number));
    }
    changed |= merge_value(&machine->flags.left, same_kind_of_flags ? other->flags.left : unknown,
                           unknown);
    changed |= merge_value(&machine->flags.right, other->flags.right, unknown);
    changed |= merge_value(&machine->bounded,
                           other->bound <= machine->bound ? other->bounded : unknown, unknown);
    changed |= merge_value(&machine->offspring, other->offspring, unknown);
    for (size_t i = machine->cell_count; i-- > 0;) {
        if (!has_cell(other, &machine->cells[i])) {
            remove_cell(machine, i);
            changed = true;
        }
    }
    return changed;
}
