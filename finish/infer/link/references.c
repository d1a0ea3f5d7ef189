/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Each function is read once, from top to bottom, for the addresses that it forms. A coroutine is
 * created where the address of its resume function is taken, so its creators are found by going up
 * the calls from there as far as another coroutine.
 */
#include "finish/infer/link/references.h"

#include <libiberty/libiberty.h>

#include "finish/flow/callee.h"
#include "support/text.h"

#define NO_COROUTINE UINT32_MAX

enum {
    /* In bytes of code. */
    BUDGET_FOR_COROUTINE = 8192,
    BUDGET_FOR_OTHER_CODE = 256 * 1024,
    MAX_CALL_DISTANCE = 12,
    VTABLE_HEADER_SIZE = 2 * WORD_SIZE,
    /* ASan heads a function's variables with this, and then with the function's own address. */
    ASAN_FRAME_MAGIC = 0x41b58ab3,
};

struct node {
    position_list callers;
    position_list takers; /* of its address */
    uint64_t taken_at;    /* by the first of them */
    uint32_t coroutine;   /* whose body or ramp it is */
    uint32_t visit;
    bool is_queued;
};

struct references {
    struct world *world;
    const struct model *model;
    struct node *nodes; /* one for each function of the image */
    position_list queue;
    address_list callbacks;
    struct interned known_callbacks;
    uint32_t visit;
};

static struct node *node_at(const struct references *references, uint64_t address)
{
    const struct image *image = references->world->image;
    const struct function *function = image_function_containing(image, address);

    return function ? &references->nodes[function - image->functions.items] : NULL;
}

static bool starts_function(const struct image *image, uint64_t address)
{
    const struct function *function = image_function_containing(image, address);

    return function && function->start == address;
}

static void enqueue(struct references *references, struct node *node)
{
    if (!node->is_queued)
        VECTOR_PUSH(&references->queue, node - references->nodes);
    node->is_queued = true;
}

static void add_callback(struct references *references, uint64_t address)
{
    if (interned_index(&references->known_callbacks, &address, sizeof address) ==
        references->callbacks.count)
        VECTOR_PUSH(&references->callbacks, address);
}

static bool is_table(const struct image *image, uint64_t address)
{
    uint64_t entry;

    /* A small number is no address, though the ELF header has the entry point at 24. */
    return address >= MAX_STATUS && address % WORD_SIZE == 0 &&
           image_is_read_only(image, address) && image_pointer_at(image, address, &entry) &&
           starts_function(image, entry);
}

bool may_be_callback(const struct image *image, uint64_t address)
{
    if (!starts_function(image, address))
        return is_table(image, address);

    const struct symbol *symbol = image_symbol_at(image, address);
    struct stem stem;

    return !symbol || !(is_body_name(symbol->name) || is_destroy_name(symbol->name, &stem));
}

static void note_address(struct references *references, uint32_t from, uint64_t at,
                         uint64_t address)
{
    const struct image *image = references->world->image;

    if (may_be_callback(image, address)) {
        add_callback(references, address);
    } else if (starts_function(image, address)) {
        struct node *node = node_at(references, address);

        if (node->takers.count == 0)
            node->taken_at = at;
        VECTOR_PUSH(&node->takers, from);
    }
}

static void note_call(struct references *references, uint32_t from, struct value target)
{
    struct node *callee = node_at(references, callee_of(references->world, target).address);

    if (!callee || callee == &references->nodes[from])
        return;
    if (callee->callers.count == 0 || *VECTOR_LAST(&callee->callers) != from)
        VECTOR_PUSH(&callee->callers, from);
    enqueue(references, callee);
}

/* What an operation gives, as far as it forms an address; else 0. `known` is by register. */
static uint64_t address_formed(const struct image *image, const struct operation *operation,
                               const uint64_t *known)
{
    const struct operand *left = &operation->left;
    bool has_base =
        left->kind >= OPERAND_REGISTER && left->kind <= OPERAND_MEMORY && left->base != NO_REGISTER;
    uint64_t address = (has_base ? known[left->base] : 0) + left->constant;

    if ((has_base && !known[left->base]) || left->kind == OPERAND_VECTOR)
        return 0;
    if (operation->opcode == OP_ADD && operation->right.kind == OPERAND_CONSTANT)
        return left->kind == OPERAND_REGISTER ? address + operation->right.constant : 0;
    if (operation->opcode == OP_MOVE && left->kind == OPERAND_MEMORY)
        return image_is_read_only(image, address) && image_pointer_at(image, address, &address)
                   ? address
                   : 0;
    return operation->opcode == OP_MOVE || operation->opcode == OP_ADDRESS ? address : 0;
}

static size_t scan(struct references *references, uint32_t position)
{
    const struct world *world = references->world;
    const struct function *function = &world->image->functions.items[position];
    uint64_t known[REGISTER_COUNT] = {0};
    uint64_t known_at[REGISTER_COUNT] = {0};
    struct instruction instruction;
    bool is_in_asan_header = false;

    for (uint64_t at = function->start; at < function->end && decode_at(world, at, &instruction);
         at += instruction.length) {
        uint64_t target = instruction.target.constant;

        if (instruction.target.kind == OPERAND_CONSTANT &&
            (target < function->start || target >= function->end))
            note_call(references, position, value_constant((int64_t)target));
        for (unsigned i = 0; i < instruction.operation_count; i++) {
            const struct operation *operation = &instruction.operations[i];
            uint64_t address = address_formed(world->image, operation, known);

            is_in_asan_header |= address == ASAN_FRAME_MAGIC;
            if (is_in_asan_header && address == function->start) {
                is_in_asan_header = false;
                address = 0;
            }

            /* AArch64 forms an address in two instructions. */
            uint64_t formed_at =
                operation->opcode == OP_ADD && address ? known_at[operation->left.base] : at;

            if (operation->destination.kind == OPERAND_REGISTER) {
                known[operation->destination.base] = address;
                known_at[operation->destination.base] = formed_at;
            }
            if (address)
                note_address(references, position, formed_at, address);
        }
    }
    return function->end - function->start;
}

static void add_coroutine(struct references *references, uint64_t address, uint32_t position)
{
    struct node *node = node_at(references, address);

    if (!node)
        return;
    node->coroutine = position;
    enqueue(references, node);
}

struct references *references_scan(struct world *world, const struct model *model)
{
    const struct image *image = world->image;
    struct references *references = XCNEW(struct references);
    long budget = BUDGET_FOR_OTHER_CODE + BUDGET_FOR_COROUTINE * (long)model->coroutines.count;

    references->world = world;
    references->model = model;
    references->nodes = XCNEWVEC(struct node, image->functions.count);
    for (size_t i = 0; i < image->functions.count; i++)
        references->nodes[i].coroutine = NO_COROUTINE;
    for (uint32_t i = 0; i < model->coroutines.count; i++) {
        add_coroutine(references, model->coroutines.items[i].resume, i);
        add_coroutine(references, model->coroutines.items[i].ramp, i);
    }
    for (size_t i = 0; i < references->queue.count && budget > 0; i++)
        budget -= (long)scan(references, references->queue.items[i]);
    if (budget > BUDGET_FOR_OTHER_CODE)
        budget = BUDGET_FOR_OTHER_CODE;
    for (size_t i = 0; i < image->functions.count && budget > 0; i++) {
        if (!references->nodes[i].is_queued)
            budget -= (long)scan(references, i);
    }
    /* No code names the vtable of an object that is initialised statically. */
    VECTOR_FOR_EACH (symbol, &image->symbols) {
        if (starts_with(symbol->name, "_ZTV") &&
            is_table(image, symbol->address + VTABLE_HEADER_SIZE))
            add_callback(references, symbol->address + VTABLE_HEADER_SIZE);
    }
    return references;
}

static void reach_all(struct references *references, const position_list *positions)
{
    VECTOR_FOR_EACH (position, positions) {
        if (references->nodes[*position].visit != references->visit)
            VECTOR_PUSH(&references->queue, *position);
        references->nodes[*position].visit = references->visit;
    }
}

position_list references_creators(struct references *references, const struct coroutine *coroutine)
{
    const struct node *body = node_at(references, coroutine->resume);
    const struct node *ramp = node_at(references, coroutine->ramp);
    position_list creators = {0};
    size_t next = 0;

    if (!body)
        return creators;
    references->visit++;
    references->queue.count = 0;
    reach_all(references, &body->takers);
    for (int distance = 0; distance < MAX_CALL_DISTANCE; distance++) {
        for (size_t end = references->queue.count; next < end; next++) {
            const struct node *node = &references->nodes[references->queue.items[next]];

            if (node->coroutine == NO_COROUTINE || node == ramp)
                reach_all(references, &node->callers);
            else
                VECTOR_PUSH(&creators, node->coroutine);
        }
    }
    return creators;
}

uint64_t references_creation(const struct references *references, const struct coroutine *coroutine)
{
    const struct node *body = node_at(references, coroutine->resume);

    return body ? body->taken_at : 0;
}

const address_list *references_callbacks(const struct references *references)
{
    return &references->callbacks;
}

void references_free(struct references *references)
{
    if (!references)
        return;
    for (size_t i = 0; i < references->world->image->functions.count; i++) {
        VECTOR_FREE(&references->nodes[i].callers);
        VECTOR_FREE(&references->nodes[i].takers);
    }
    VECTOR_FREE(&references->queue);
    VECTOR_FREE(&references->callbacks);
    interned_free(&references->known_callbacks);
    free(references->nodes);
    free(references);
}
