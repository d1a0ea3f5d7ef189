/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Which function a pointer holds is not known until run time, so the reader decides: the link ends
 * at the pointer, and the table has an object for each value from which a coroutine can be reached.
 * Each function whose address is taken is run as if it were the callee, and what it wakes is the
 * object's own link. That may be a callback in turn.
 */
#include "finish/infer/link/callbacks.h"

#include <libiberty/libiberty.h>

#include "finish/infer/link/gather.h"
#include "finish/infer/link/route.h"

enum {
    MAX_SHAPES = 32,
    SLOTS_TRIED = 6, /* of a table, where the call is not seen */
    /* In instructions. */
    BUDGET = 300000,
    BUDGET_FOR_COROUTINE = 200,
};

/* One way in which a function pointer or a table is called, and a link onward if it is. */
struct use {
    size_t shape;
    struct candidate candidate;
};

struct key {
    uint64_t address;
    VECTOR(struct use) uses;
    uint32_t shapes; /* the mask of those under which it was run */
    bool is_obscure;
};

struct search {
    struct callbacks *callbacks;
    struct interned functions;
    VECTOR(struct ending) endings; /* one for each function */
    long budget;
};

/* MAX_SHAPES if there are too many. */
static size_t shape_number(struct callbacks *callbacks, const struct call_shape *shape)
{
    if (callbacks->shape_count == MAX_SHAPES &&
        !interned_has(&callbacks->shapes, shape, sizeof *shape))
        return MAX_SHAPES;

    size_t number = interned_index(&callbacks->shapes, shape, sizeof *shape);

    callbacks->shape_count = interned_count(&callbacks->shapes);
    return number;
}

void callbacks_want(struct callbacks *callbacks, const candidate_list *candidates)
{
    VECTOR_FOR_EACH (candidate, candidates) {
        if (candidate->rank == RANK_CALLBACK)
            shape_number(callbacks, &candidate->wake.call);
    }
}

static bool leads_on(struct callbacks *callbacks, const struct candidate *candidate)
{
    if (candidate->rank != RANK_CALLBACK)
        return true;

    size_t number = shape_number(callbacks, &candidate->wake.call);

    return number < MAX_SHAPES && (callbacks->live_shapes >> number & 1);
}

void callbacks_drop_dead_ends(struct callbacks *callbacks, candidate_list *candidates)
{
    size_t count = 0;

    VECTOR_FOR_EACH (candidate, candidates) {
        if (leads_on(callbacks, candidate))
            candidates->items[count++] = *candidate;
    }
    candidates->count = count;
}

/* NULL once the budget is spent. Good until the next call. */
static const struct ending *ending_of(struct search *search, uint64_t function)
{
    if (search->budget <= 0 && !interned_has(&search->functions, &function, sizeof function))
        return NULL;

    size_t position = interned_index(&search->functions, &function, sizeof function);

    if (position == search->endings.count)
        VECTOR_PUSH(&search->endings,
                    gather_callback(search->callbacks->world, function, &search->budget));
    return &search->endings.items[position];
}

static bool start_at(struct load_path *route, struct load_path start)
{
    bool fits = route_extend(&start, route);

    *route = start;
    return fits;
}

/* Makes a callee's wake go from the key, and not from its argument. */
static bool start_at_key(struct wake *wake, const struct call_shape *shape)
{
    bool fits = start_at(&wake->route, shape->argument);

    for (size_t i = 0; i < wake->guard_count; i++)
        fits &= start_at(&wake->guards[i].field, shape->argument);
    wake->dequeues_other |= wake->dequeues_own;
    return fits;
}

static void try_function(struct search *search, struct key *key, size_t number, uint64_t function)
{
    struct callbacks *callbacks = search->callbacks;
    const struct call_shape *shape = interned_at(&callbacks->shapes, number, NULL);
    const struct ending *ending = ending_of(search, function);
    candidate_list candidates = {0};

    key->shapes |= 1U << number;
    key->is_obscure |= !ending;
    if (!ending)
        return;
    VECTOR_FOR_EACH (found, &ending->wakes) {
        struct wake wake = *found;

        key->is_obscure |= wake.kind != WAKE_POSTS;
        if (start_at_key(&wake, shape))
            matcher_add_candidates(callbacks->matcher, &wake,
                                   (struct claimant){.waker = WAKER_CALLBACK}, &candidates);
    }
    callbacks_want(callbacks, &candidates);
    VECTOR_FOR_EACH (candidate, &candidates)
        VECTOR_PUSH(&key->uses, (struct use){number, *candidate});
    VECTOR_FREE(&candidates);
}

/* After a vtable may come the constants from which GCC fills in a frame's two functions. */
static bool table_entry(const struct image *image, uint64_t address, uint64_t *function)
{
    return image_is_read_only(image, address) && image_pointer_at(image, address, function) &&
           image_function_containing(image, *function) && may_be_callback(image, *function);
}

static void try_key(struct search *search, struct key *key, size_t number)
{
    const struct image *image = search->callbacks->world->image;
    const struct call_shape *shape = interned_at(&search->callbacks->shapes, number, NULL);
    bool is_function = image_function_containing(image, key->address);
    uint64_t function;

    if (is_function != (shape->slot == NO_OFFSET))
        return;
    if (is_function) {
        try_function(search, key, number, key->address);
    } else if (shape->slot != ANY_SLOT) {
        if (table_entry(image, key->address + shape->slot, &function))
            try_function(search, key, number, function);
    } else {
        for (uint64_t slot = 0;
             slot < SLOTS_TRIED && table_entry(image, key->address + slot * WORD_SIZE, &function);
             slot++)
            try_function(search, key, number, function);
    }
}

static void find_live_shapes(struct callbacks *callbacks, const struct key *keys, size_t count)
{
    uint32_t before;

    do {
        before = callbacks->live_shapes;
        for (const struct key *key = keys; key < keys + count; key++) {
            VECTOR_FOR_EACH (use, &key->uses) {
                if (leads_on(callbacks, &use->candidate))
                    callbacks->live_shapes |= 1U << use->shape;
            }
        }
    } while (callbacks->live_shapes != before);
}

static bool is_described(const struct model *model, size_t described_count, uint64_t address)
{
    for (size_t i = 0; i < described_count; i++) {
        if (model->objects.items[i].vtable == address)
            return true;
    }
    return false;
}

/* A callback that plainly wakes nobody gets an object too, at which a chain is complete. */
static void add_object(struct callbacks *callbacks, const struct key *key)
{
    struct model *model = callbacks->matcher->model;
    candidate_list candidates = {0};

    VECTOR_FOR_EACH (use, &key->uses) {
        if (leads_on(callbacks, &use->candidate))
            VECTOR_PUSH(&candidates, use->candidate);
    }

    uint16_t link = candidates_to_link(model, &candidates);

    if (link != CORO_NO_LINK || !key->is_obscure)
        VECTOR_PUSH(&model->objects, (struct awaiter_object){.vtable = key->address, .link = link});
}

void callbacks_resolve(struct callbacks *callbacks, const struct references *references)
{
    struct model *model = callbacks->matcher->model;
    const address_list *addresses = references_callbacks(references);
    struct key *keys = XCNEWVEC(struct key, addresses->count + 1);
    size_t described_count = model->objects.count;
    struct search search = {callbacks, .budget = BUDGET + BUDGET_FOR_COROUTINE *
                                                              (long)model->coroutines.count};

    for (size_t number = 0; number < callbacks->shape_count; number++) {
        for (size_t i = 0; i < addresses->count; i++) {
            keys[i].address = addresses->items[i];
            try_key(&search, &keys[i], number);
        }
    }
    find_live_shapes(callbacks, keys, addresses->count);
    for (struct key *key = keys; key < keys + addresses->count; key++) {
        if ((key->shapes & callbacks->live_shapes) &&
            !is_described(model, described_count, key->address))
            add_object(callbacks, key);
        VECTOR_FREE(&key->uses);
    }
    VECTOR_FOR_EACH (ending, &search.endings)
        ending_free(ending);
    VECTOR_FREE(&search.endings);
    interned_free(&search.functions);
    free(keys);
}

void callbacks_free(struct callbacks *callbacks)
{
    interned_free(&callbacks->shapes);
}
