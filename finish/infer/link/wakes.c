/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A wake is any use of a word that was loaded from the frame, directly or through pointers, that
 * could make a coroutine run: a call as a handle, a store elsewhere, an argument to unseen code,
 * or a call through a function pointer. Most are no such thing, and match.c sorts them out.
 */
#include "finish/infer/link/wakes.h"

#include <string.h>

#include "finish/infer/link/guards.h"
#include "finish/infer/link/route.h"

enum {
    MAX_WAKES = 48,
    MAX_LAST_CALLS = 12,
};

struct reading {
    struct world *world;
    struct history *history;
    event_list events;
    uint32_t stage;
    struct ending *ending;
};

static bool is_handle_call(const struct interned *terms, const struct event *call)
{
    struct value address;

    return value_is_word_at(terms, call->left, &address) && value_equal(address, call->right);
}

/* Finds the word that says what is called: the function pointer itself, or one to its table. */
static bool read_call(const struct interned *terms, const struct event *call, struct wake *wake,
                      struct value *key)
{
    struct value table_at;

    if (!value_is_word_at(terms, call->left, key))
        return false;
    wake->call.slot = NO_OFFSET;
    if (!route_between(terms, *key, call->right, &wake->call.argument)) {
        wake->call.slot = (int32_t)key->offset;
        if (!value_is_word_at(terms, (struct value){key->term, 0}, &table_at) ||
            !route_between(terms, table_at, call->right, &wake->call.argument))
            return false;
        *key = table_at;
    }
    return true;
}

/* False if the event cannot be a wake. `value` receives what the route leads to. */
static bool read_wake(const struct reading *reading, const struct event *event, struct wake *wake,
                      struct value *value)
{
    const struct interned *terms = &reading->world->terms;

    *wake = (struct wake){.kind = WAKE_POSTS};
    *value = event->right;
    switch (event->kind) {
    case EVENT_CALL:
        wake->kind = is_handle_call(terms, event) ? WAKE_RESUMES : WAKE_CALLS;
        if (wake->kind == WAKE_CALLS && !read_call(terms, event, wake, value))
            return false;
        break;
    case EVENT_STORE:
        /* A running coroutine keeps its variables in its frame. */
        if (event->size != WORD_SIZE ||
            (event->left.term == TERM_FRAME && event->stage == STAGE_RUNNING) ||
            value_is_fetched_through(terms, event->right, event->left))
            return false;
        /* An object that is made to point at itself, as a mark that it is done, goes nowhere. */
        if (event->left.term == event->right.term)
            return false;
        break;
    case EVENT_ARGUMENT:
        break;
    default:
        return false;
    }
    if (!route_from_frame(terms, *value, &wake->route))
        return false;
    /* A promise is turned into its handle by a subtraction, and nothing is by an addition. */
    return wake->kind == WAKE_CALLS || (wake->route.count > 0 && wake->route.addend <= 0);
}

static void note_other_stores(const struct reading *reading, struct value value, struct wake *wake)
{
    const struct interned *terms = &reading->world->terms;

    VECTOR_FOR_EACH (entry, &reading->events) {
        const struct event *store = *entry;
        struct value old;

        if (store->kind != EVENT_STORE ||
            (value_is_word_at(terms, store->right, &old) && value_equal(old, store->left)))
            continue;

        bool is_on_route = value_is_fetched_through(terms, value, store->left);
        bool is_constant = store->right.term == TERM_ZERO && store->right.offset != 0;
        bool marks = (is_constant && (!is_on_route || store->right.offset < MAX_STATUS)) ||
                     (is_on_route && store->right.term == store->left.term);

        bool is_in_holder =
            store->left.term != TERM_FRAME && value_is_fetched_from(terms, value, store->left.term);
        /* As in: head = head->next. Or, beside a vector's begin: end--. */
        bool advances = value_is_fetched_through(terms, store->right, store->left) &&
                        (is_on_route || (is_in_holder && store->right.offset <= -WORD_SIZE &&
                                         store->size == WORD_SIZE));

        if (advances) {
            wake->dequeues_own |= store->left.term == TERM_FRAME;
            wake->dequeues_other |= store->left.term != TERM_FRAME;
        } else if (is_in_holder) {
            wake->marks_holder |= marks;
            wake->updates_holder |= marks || !is_on_route;
        }
    }
}

/* Whether the body itself fills the word of the frame at which the route starts. */
static bool is_local(const struct reading *reading, const struct wake *wake)
{
    const struct load_path *route = &wake->route;
    struct value word = {TERM_FRAME, route->count > 0 ? route->loads[0].offset : route->addend};

    VECTOR_FOR_EACH (event, &reading->history->events) {
        bool fills = event->kind == EVENT_STORE && value_equal(event->left, word) &&
                     !value_equal(event->right, value_constant(0));

        if (fills && event->stage == STAGE_RUNNING)
            return true;
    }
    return false;
}

static struct wake *find_equal(const struct ending *ending, const struct wake *wake)
{
    VECTOR_FOR_EACH (known, &ending->wakes) {
        if (route_equal(&known->route, &wake->route) &&
            (known->kind == WAKE_CALLS) == (wake->kind == WAKE_CALLS) &&
            memcmp(&known->call, &wake->call, sizeof wake->call) == 0)
            return known;
    }
    return NULL;
}

/* As begin[1] is to begin[0]. They may be two members too. */
static bool is_second_element(const struct load_path *route, const struct load_path *first)
{
    struct load_path second = *first;

    if (first->count < 2 || first->loads[first->count - 1].offset != 0)
        return false;
    second.loads[second.count - 1].offset = WORD_SIZE;
    return route_equal(route, &second);
}

/* If a loop has made this wake before, for an earlier element of a list, notes it on that one. */
static bool repeats(const struct reading *reading, const struct event *event,
                    const struct wake *wake)
{
    bool is_repeat = false;

    for (const struct event *earlier = event_before(reading->history, event); earlier;
         earlier = event_before(reading->history, earlier)) {
        struct wake first;
        struct value value;

        if (!read_wake(reading, earlier, &first, &value) || first.kind != wake->kind ||
            route_equal(&first.route, &wake->route))
            continue;

        struct wake *known = find_equal(reading->ending, &first);
        bool is_next =
            earlier->place == event->place || route_is_further_down(&wake->route, &first.route);

        if (known && (is_next || is_second_element(&wake->route, &first.route)))
            known->is_repeated = true;
        is_repeat |= is_next;
    }
    return is_repeat;
}

/* A shared pointer has two words. The first leads to the waiter, and then the second is released.
 */
static bool releases_state(const struct reading *reading, const struct event *event,
                           const struct wake *wake)
{
    if (wake->kind == WAKE_RESUMES || wake->route.count == 0)
        return false;
    for (const struct event *earlier = event_before(reading->history, event); earlier;
         earlier = event_before(reading->history, earlier)) {
        struct wake first;
        struct value value;

        if (earlier->kind == EVENT_CALL && read_wake(reading, earlier, &first, &value) &&
            first.kind == WAKE_RESUMES && first.route.count > 1 &&
            first.route.loads[0].offset + WORD_SIZE == wake->route.loads[0].offset)
            return true;
    }
    return false;
}

static void add_wake(struct reading *reading, const struct event *event)
{
    struct wake wake;
    struct value value;

    if (!read_wake(reading, event, &wake, &value) || repeats(reading, event, &wake))
        return;
    if (releases_state(reading, event, &wake))
        reading->ending->count_offset = wake.route.loads[0].offset;

    struct wake *known = find_equal(reading->ending, &wake);

    if (reading->stage != STAGE_FINISHED)
        wake.time = WAKE_YIELD;
    else
        wake.time = event->stage == STAGE_RUNNING ? WAKE_LAST_ACT : WAKE_FINAL;
    /* A value that is resumed on one path and left in a register on another keeps its guards. */
    if (known ? known->kind < wake.kind : reading->ending->wakes.count == MAX_WAKES)
        return;
    if (!known || known->kind > wake.kind || known->guard_count > 0 || known->floor > 0 ||
        known->lacks_guard)
        guards_find(reading->world, reading->history, &reading->events, event, &wake);
    if (known && known->kind == wake.kind) {
        guards_intersect(known, &wake);
        if (wake.time < known->time)
            known->time = wake.time;
        return;
    }
    note_other_stores(reading, value, &wake);
    wake.is_local = is_local(reading, &wake);
    if (known)
        *known = wake;
    else
        VECTOR_PUSH(&reading->ending->wakes, wake);
}

static bool is_own_handle(struct value value)
{
    return value.term == TERM_FRAME && (value.offset == 0 || value.offset == FRAME_HEADER_SIZE);
}

static bool obscures(const struct interned *terms, const struct event *event)
{
    switch (event->kind) {
    case EVENT_CALL:
        return is_handle_call(terms, event) && event->right.term != TERM_ZERO &&
               value_root(terms, event->right) != TERM_FRAME;
    case EVENT_STORE:
        return event->left.term != TERM_FRAME && is_own_handle(event->right);
    case EVENT_ARGUMENT:
        return event->right.term == TERM_FRAME;
    default:
        return event->kind == EVENT_LOST;
    }
}

static void note_circumstances(struct reading *reading, const struct event *event)
{
    struct ending *ending = reading->ending;

    ending->is_reached = true;
    ending->frees_frame |= event->kind == EVENT_FREE;
    ending->calls_unseen_code |= event->kind == EVENT_CALL && event->stage == STAGE_FINISHED;
    if (event->stage != STAGE_RUNNING)
        ending->is_obscure |= obscures(&reading->world->terms, event);
}

static void list_last_calls(const struct reading *reading)
{
    const struct event *call = NULL;
    place_list *places = &reading->ending->last_calls;

    VECTOR_FOR_EACH (entry, &reading->events) {
        const struct event *event = *entry;
        bool is_new = event->kind == EVENT_ARGUMENT && call;

        if (event->kind != EVENT_ARGUMENT)
            call = event->kind == EVENT_CALL && event->stage == STAGE_RUNNING &&
                           event->left.term == TERM_ZERO
                       ? event
                       : NULL;
        VECTOR_FOR_EACH (place, places)
            is_new = is_new && *place != call->place;
        if (is_new)
            VECTOR_PUSH(places, call->place);
    }
    if (places->count > MAX_LAST_CALLS) {
        memmove(places->items, places->items + places->count - MAX_LAST_CALLS,
                MAX_LAST_CALLS * sizeof *places->items);
        places->count = MAX_LAST_CALLS;
    }
}

void wakes_find(struct world *world, struct history *history, uint32_t stage, struct ending *ending)
{
    struct reading reading = {world, history, .stage = stage, .ending = ending};

    history_list_stage(history, stage, &reading.events);
    VECTOR_FOR_EACH (entry, &reading.events) {
        if (stage == STAGE_FINISHED)
            note_circumstances(&reading, *entry);
        if (stage == STAGE_FINISHED || (*entry)->stage == stage)
            add_wake(&reading, *entry);
    }
    if (stage == STAGE_FINISHED)
        list_last_calls(&reading);
    VECTOR_FREE(&reading.events);
}
