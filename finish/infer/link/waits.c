/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The coroutine's address may be stored as a handle, as a pointer to its promise, or in a node
 * whose own address is then stored. A store enqueues if it adds to a list instead of filling a
 * member: it goes through a cursor that moves on, keeps what it replaces, or has a computed index.
 */
#include "finish/infer/link/waits.h"

#include <string.h>

#include "finish/infer/link/references.h"

enum {
    /* How far into the frame a pointer to its promise, or to a base of that, is taken to point. */
    MAX_PROMISE_OFFSET = 64,
    MAX_NODE_SIZE = 128,
};

struct reading {
    const struct world *world;
    event_list events;
    event_list stores;
    struct wait *wait;
    bool has_index;
    uint32_t awaited;        /* the term of the object that gets the handle */
    bool is_awaited_unclear; /* there are several, or it is not the start of a task */
};

/* What comes before the store of the index may be the body's own doing. */
static bool is_suspending(const struct reading *reading, const struct event *event)
{
    return event->stage != STAGE_RUNNING || !reading->has_index;
}

/* A tag in the low bits is as good as a sum. */
static struct value without_tag(const struct interned *terms, struct value value)
{
    const struct term *term = value_term(terms, value);

    if (term && term->kind == TERM_OR && (uint64_t)term->constant < WORD_SIZE)
        return value_plus(term_operand(term), term->constant + value.offset);
    return value;
}

static bool is_allocated(const struct reading *reading, uint32_t term)
{
    VECTOR_FOR_EACH (entry, &reading->events) {
        if ((*entry)->kind == EVENT_ALLOCATION && (*entry)->right.term == term)
            return true;
    }
    return false;
}

static enum store_place place_of(const struct reading *reading, struct value address)
{
    if (address.term == TERM_FRAME)
        return PLACE_FRAME;
    if (address.term == TERM_ZERO)
        return PLACE_GLOBAL;
    return is_allocated(reading, address.term) ? PLACE_NEW : PLACE_OBJECT;
}

/* The standard library links the nodes of its lists and trees out of line. */
static bool is_given_away(const struct reading *reading, struct value node)
{
    VECTOR_FOR_EACH (entry, &reading->events) {
        const struct event *call = *entry;

        if (call->kind != EVENT_CALL || call->left.term != TERM_ZERO ||
            !is_suspending(reading, call) || call->right.term != node.term ||
            !is_allocated(reading, node.term))
            continue;

        const struct symbol *symbol = image_symbol_at(reading->world->image, call->left.offset);

        if (!symbol || !is_body_name(symbol->name))
            return true;
    }
    return false;
}

/* If the object is itself resumed or posted, it is a coroutine, and that gives its frame. */
static int32_t offset_in_started_frame(const struct reading *reading, struct value address)
{
    VECTOR_FOR_EACH (entry, &reading->events) {
        const struct event *event = *entry;
        bool passes_on = event->kind == EVENT_CALL ||
                         (event->kind == EVENT_STORE && event->left.term != TERM_FRAME);

        if (passes_on && is_suspending(reading, event) && event->right.term == address.term &&
            address.offset - event->right.offset >= FRAME_HEADER_SIZE)
            return (int32_t)(address.offset - event->right.offset);
    }
    return NO_OFFSET;
}

static bool points_to(const struct reading *reading, struct value pointer, struct value target)
{
    VECTOR_FOR_EACH (entry, &reading->stores) {
        if (value_equal((*entry)->left, pointer) && value_equal((*entry)->right, target))
            return true;
    }
    return false;
}

static bool enqueues(const struct reading *reading, const struct event *store)
{
    const struct interned *terms = &reading->world->terms;
    /* An allocator that was inlined may compute the address of a frame from an index too. */
    bool is_element = value_is_computed(store->left) &&
                      offset_in_started_frame(reading, store->left) == NO_OFFSET;
    bool adds_to_list = is_element || is_given_away(reading, store->left);

    VECTOR_FOR_EACH (entry, &reading->stores) {
        const struct event *other = *entry;
        struct value old;

        /* node->next = head; head = node. */
        if (other->left.term == store->right.term && value_is_word_at(terms, other->right, &old) &&
            value_equal(old, store->left) && !value_equal(other->left, store->left)) {
            adds_to_list = true;
            if (other->left.term == TERM_FRAME)
                reading->wait->chain_offset = (int32_t)other->left.offset;
        }
        /* tail->next = node; tail = node. Or: *end++ = handle. */
        if ((other->right.term == store->right.term || other->right.term == store->left.term) &&
            value_is_fetched_through(terms, store->left, other->left)) {
            adds_to_list = true;
            if (other->right.term == TERM_FRAME)
                reading->wait->chain_offset = (int32_t)(other->right.offset + store->left.offset);
        }
        /* The same, where the queue has just grown: end = block; *end++ = handle. */
        if (value_equal(other->right, value_plus(store->left, WORD_SIZE)) &&
            is_allocated(reading, store->left.term) && points_to(reading, other->left, store->left))
            adds_to_list = true;
    }
    return adds_to_list;
}

static bool stores_code(const struct image *image, const struct event *store)
{
    return store->size == WORD_SIZE && store->right.term == TERM_ZERO &&
           may_be_callback(image, store->right.offset);
}

static void find_key(const struct reading *reading, struct value node, struct handle_store *found)
{
    const struct image *image = reading->world->image;

    VECTOR_FOR_EACH (entry, &reading->stores) {
        const struct event *store = *entry;
        int64_t offset = store->left.offset - node.offset;

        if (store->left.term != node.term || offset < 0 || offset >= found->hop ||
            !stores_code(image, store))
            continue;
        found->key_offset = (int32_t)offset;
        found->key_is_table = !image_function_containing(image, store->right.offset);
    }
}

static void add_statuses(struct reading *reading, struct value address)
{
    struct wait *wait = reading->wait;

    VECTOR_FOR_EACH (entry, &reading->stores) {
        const struct event *store = *entry;
        struct supposition was_zero = {0};
        int64_t distance = store->left.offset - address.offset;
        uint64_t value;

        if (store->left.term != address.term || distance == 0 ||
            (address.term == TERM_FRAME && !is_suspending(reading, store)) ||
            llabs(distance) > MAX_NODE_SIZE)
            continue;
        /* As in: status |= WAITING. */
        if (value_is_fetched_through(&reading->world->terms, store->right, store->left))
            was_zero.value = value_last_loaded(&reading->world->terms, store->right);
        else if (store->right.term != TERM_ZERO)
            continue;
        if (!value_evaluate(&reading->world->terms, reading->world->image, store->right, &was_zero,
                            &value) ||
            value == 0 || value > (store->size == WORD_SIZE ? MAX_STATUS : UINT16_MAX))
            continue;

        struct status_store status = {(int32_t)distance, store->size, (uint16_t)value};

        if (wait->status_count < MAX_STATUS_STORES &&
            !memmem(wait->statuses, sizeof wait->statuses, &status, sizeof status))
            wait->statuses[wait->status_count++] = status;
    }
}

/* False if the wait has it already. */
static bool keep_store(struct wait *wait, const struct handle_store *store)
{
    for (size_t i = 0; i < wait->store_count; i++) {
        if (memcmp(&wait->stores[i], store, sizeof *store) == 0)
            return false;
    }
    if (wait->store_count < MAX_HANDLE_STORES)
        wait->stores[wait->store_count++] = *store;
    else
        wait->escapes = true;
    return true;
}

static void add_store(struct reading *reading, const struct event *store, int64_t addend,
                      int64_t hop)
{
    struct wait *wait = reading->wait;
    struct handle_store found = {
        .offset = (int32_t)store->left.offset,
        .addend = (int32_t)addend,
        .hop = (int32_t)hop,
        .key_offset = NO_OFFSET,
        .frame_offset = NO_OFFSET,
        .place = place_of(reading, store->left),
        .enqueues = enqueues(reading, store),
    };

    /* A node that goes into an array is in a queue, whichever member has that offset too. */
    if (found.place == PLACE_GLOBAL || (hop != NO_OFFSET && value_is_computed(store->left)))
        found.offset = 0;
    else if (found.place != PLACE_FRAME)
        found.frame_offset = offset_in_started_frame(reading, store->left);
    if (hop != NO_OFFSET)
        find_key(reading, store->right, &found);
    if (found.place != PLACE_FRAME && found.place != PLACE_GLOBAL) {
        reading->is_awaited_unclear |=
            hop != NO_OFFSET || found.frame_offset > found.offset + FRAME_HEADER_SIZE ||
            (reading->awaited != TERM_UNKNOWN && reading->awaited != store->left.term);
        reading->awaited = store->left.term;
    }
    wait->enqueues |= found.enqueues;
    wait->is_scheduled |= hop == NO_OFFSET && (found.enqueues || found.place == PLACE_GLOBAL);
    if (keep_store(wait, &found) && found.place != PLACE_GLOBAL)
        add_statuses(reading, store->left);
}

/* Finds the stores of the node in which `inner` has put the coroutine's address. */
static void add_node_stores(struct reading *reading, const struct event *inner, int64_t addend)
{
    VECTOR_FOR_EACH (entry, &reading->stores) {
        const struct event *store = *entry;
        struct value node = without_tag(&reading->world->terms, store->right);
        uint64_t hop = inner->left.offset - node.offset;

        if (node.term == inner->left.term && hop < MAX_NODE_SIZE && store->size == WORD_SIZE &&
            (node.term == TERM_FRAME ? node.offset > FRAME_HEADER_SIZE
                                     : store->left.term != TERM_FRAME) &&
            (store->left.term != node.term || is_suspending(reading, store)))
            add_store(reading, store, addend, (int64_t)hop);
    }
}

static bool is_body(const struct reading *reading, struct value code)
{
    const struct symbol *symbol =
        code.term == TERM_ZERO ? image_symbol_at(reading->world->image, code.offset) : NULL;

    return symbol && is_body_name(symbol->name);
}

/* The offset of another frame inside this one, if the event fills or resumes one; or else 0. */
static int64_t inner_frame_of(const struct reading *reading, const struct event *event)
{
    if (event->kind == EVENT_STORE && event->left.term == TERM_FRAME &&
        is_body(reading, event->right))
        return event->left.offset;
    if (event->kind == EVENT_CALL && event->right.term == TERM_FRAME &&
        is_body(reading, event->left))
        return event->right.offset;
    return 0;
}

/* clang may put a child's frame inside its parent's, so a store there may fill the child's link. */
static void add_inner_frame_store(struct reading *reading, const struct event *store,
                                  int64_t addend)
{
    int64_t start = 0;

    VECTOR_FOR_EACH (entry, &reading->events) {
        int64_t inner = inner_frame_of(reading, *entry);

        if (inner > start && inner + FRAME_HEADER_SIZE <= store->left.offset)
            start = inner;
    }
    if (start == 0)
        return;

    int32_t offset = (int32_t)(store->left.offset - start);
    struct handle_store found = {
        .offset = offset,
        .addend = (int32_t)addend,
        .hop = NO_OFFSET,
        .key_offset = NO_OFFSET,
        .frame_offset = offset,
        .place = PLACE_NEW,
    };

    keep_store(reading->wait, &found);
}

/* The coroutine's own variables point into its frame too, but not at its start or its promise. */
static bool is_own_address(const struct reading *reading, const struct event *event,
                           struct value value)
{
    if (value.term != TERM_FRAME)
        return false;
    if (value.offset == 0 || value.offset == FRAME_HEADER_SIZE)
        return true;
    if (event->kind != EVENT_STORE || event->left.term == TERM_FRAME ||
        !is_suspending(reading, event) || (uint64_t)value.offset > MAX_PROMISE_OFFSET)
        return false;
    /* It may be that of a node, which holds the handle. */
    VECTOR_FOR_EACH (entry, &reading->stores) {
        const struct event *store = *entry;

        if (store->left.term == TERM_FRAME && is_suspending(reading, store) &&
            store->right.term == TERM_FRAME && store->right.offset <= FRAME_HEADER_SIZE &&
            value.offset > FRAME_HEADER_SIZE + WORD_SIZE)
            return false;
    }
    return true;
}

/* A ramp also hands the handle to its caller, in the object that it returns. */
static bool is_returned(const struct reading *reading, const struct event *store)
{
    VECTOR_FOR_EACH (entry, &reading->events) {
        if ((*entry)->kind == EVENT_RETURN && (*entry)->right.term == store->left.term &&

            store->left.term == value_opaque(reading->world->machine->first_argument).term)
            return true;
    }
    return false;
}

static bool holds_only(const struct reading *reading, struct value slot, struct value value)
{
    VECTOR_FOR_EACH (entry, &reading->stores) {
        const struct event *store = *entry;

        if (store->left.term == TERM_FRAME && store->left.offset < slot.offset + WORD_SIZE &&
            store->left.offset + store->size > slot.offset && !value_equal(store->right, value))
            return false;
    }
    return true;
}

/* The offset at which the frame points at the awaited object for as long as it waits, or 0. */
static uint32_t find_awaited(const struct reading *reading)
{
    struct value awaited = {reading->awaited, 0};
    struct value slot;

    if (reading->awaited == TERM_UNKNOWN || reading->is_awaited_unclear || reading->wait->escapes)
        return 0;
    if (value_is_word_at(&reading->world->terms, awaited, &slot) && slot.term == TERM_FRAME &&
        holds_only(reading, slot, awaited))
        return slot.offset;
    VECTOR_FOR_EACH (entry, &reading->stores) {
        slot = (*entry)->left;
        if (slot.term == TERM_FRAME && value_equal((*entry)->right, awaited) &&
            holds_only(reading, slot, awaited))
            return slot.offset;
    }
    return 0;
}

uint32_t wait_find(const struct world *world, struct history *history, bool has_index,
                   uint32_t index, struct wait *wait)
{
    struct reading reading = {.world = world, .wait = wait, .has_index = has_index};

    history_list_stage(history, index, &reading.events);
    wait->is_seen |= reading.events.count > 0;
    VECTOR_FOR_EACH (entry, &reading.events) {
        if ((*entry)->kind == EVENT_STORE && (*entry)->left.term != TERM_UNKNOWN)
            VECTOR_PUSH(&reading.stores, *entry);
    }
    VECTOR_FOR_EACH (entry, &reading.events) {
        const struct event *event = *entry;
        struct value value = without_tag(&world->terms, event->right);

        wait->stores_code |= event->kind == EVENT_STORE && stores_code(world->image, event);
        if (event->kind == EVENT_LOST)
            wait->escapes |= is_suspending(&reading, event);
        if (!is_own_address(&reading, event, value))
            continue;
        if (event->kind == EVENT_ARGUMENT) {
            wait->escapes |= is_suspending(&reading, event);
        } else if (event->kind == EVENT_STORE && event->left.term == TERM_UNKNOWN) {
            wait->enqueues = true;
            wait->is_scheduled = true;
        } else if (event->kind == EVENT_STORE && !is_returned(&reading, event)) {
            add_store(&reading, event, value.offset, NO_OFFSET);
            if (event->left.term == TERM_FRAME)
                add_inner_frame_store(&reading, event, value.offset);
            if (event->left.term != TERM_ZERO)
                add_node_stores(&reading, event, value.offset);
        }
    }

    uint32_t awaited_at = find_awaited(&reading);

    VECTOR_FREE(&reading.events);
    VECTOR_FREE(&reading.stores);
    return awaited_at;
}

bool wait_shares_frame(const struct world *world, struct history *history, uint32_t index)
{
    struct reading reading = {.world = world};
    bool shares = false;

    history_list_stage(history, index, &reading.events);
    VECTOR_FOR_EACH (entry, &reading.events) {
        const struct event *event = *entry;
        bool stores_outside = event->kind == EVENT_STORE && event->left.term != TERM_FRAME;

        if (without_tag(&world->terms, event->right).term == TERM_FRAME)
            shares |=
                event->kind == EVENT_ARGUMENT || (stores_outside && !is_returned(&reading, event));
    }
    VECTOR_FREE(&reading.events);
    return shares;
}
