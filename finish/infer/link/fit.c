/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The two ends are in different functions, and no type connects them, so they are compared by
 * offsets. Offsets can agree by chance; the reader's check covers that. What it cannot cover is a
 * run queue, whose jobs do store themselves where another's final suspend finds them. So a list
 * counts only if its head is in the frame, or if the coroutine marks it done and wakes all of it.
 */
#include "finish/infer/link/fit.h"

#include "binary/lowering.h"
#include "finish/infer/link/guards.h"
#include "finish/infer/link/route.h"

static enum fit fit_at(const struct load_path *route, int level, enum waker waker,
                       const struct handle_store *store)
{
    int32_t offset = route->loads[level].offset;
    bool is_in_frame = level == 0 && waker != WAKER_CALLBACK;

    if (store->place == PLACE_GLOBAL)
        return is_in_frame ? FIT_NONE : FIT_GLOBAL;
    if (store->place == PLACE_FRAME)
        return !is_in_frame && store->offset - offset >= FRAME_HEADER_SIZE ? FIT_LOOSE : FIT_NONE;
    if (!is_in_frame)
        return store->offset == offset ? FIT_EXACT : FIT_LOOSE;
    if (store->frame_offset != NO_OFFSET && store->frame_offset == offset)
        return FIT_EXACT;
    /* The awaiter has the task's handle, or the address of its promise. */
    if (store->offset == offset || store->offset == offset - FRAME_HEADER_SIZE)
        return FIT_EXACT;
    return store->offset < offset ? FIT_LOOSE : FIT_NONE;
}

enum fit fit_of_slot(const struct load_path *route, enum waker waker,
                     const struct handle_store *store)
{
    return fit_at(route, route->count - 1, waker, store);
}

static enum fit fit_of_store(const struct load_path *route, enum waker waker,
                             const struct handle_store *store)
{
    struct route_load last = route->loads[route->count - 1];

    if ((last.mask ? store->addend & last.mask : store->addend) != -route->addend)
        return FIT_NONE;
    if (store->hop == NO_OFFSET) {
        bool is_member = route->count == 1 && waker != WAKER_CALLBACK;

        return is_member && store->enqueues ? FIT_NONE : fit_of_slot(route, waker, store);
    }
    if (route->count < 2 || store->hop != last.offset)
        return FIT_NONE;
    return fit_at(route, route->count - 2, waker, store);
}

static bool is_run_queue(const struct wake *wake, const struct wait *wait)
{
    const struct load_path *route = &wake->route;
    bool is_others_list = wake->dequeues_other || (wait->enqueues && route->count > 2);

    if (route->count == 1 && route->loads[0].offset == wait->chain_offset)
        return true;
    return is_others_list && !(wake->is_repeated && wake->marks_holder);
}

enum fit fit_of(const struct wake *wake, enum waker waker, const struct wait *wait)
{
    enum fit best = FIT_NONE;

    if (is_run_queue(wake, wait))
        return FIT_NONE;
    for (size_t i = 0; i < wait->store_count; i++) {
        enum fit fit = fit_of_store(&wake->route, waker, &wait->stores[i]);

        if (fit > best)
            best = fit;
    }
    /* Any run queue is a list that fits loosely. */
    return best != FIT_EXACT && wait->enqueues && !wake->is_repeated && waker == WAKER_PROMISE
               ? FIT_NONE
               : best;
}

bool is_unrelated_slot(const struct wake *wake, const struct wait *wait)
{
    const struct load_path *route = &wake->route;

    if (route->count < 2 || wake->updates_holder || wake->is_repeated)
        return false;
    for (size_t i = 0; i < wait->store_count; i++) {
        const struct handle_store *store = &wait->stores[i];

        /* The awaiter itself has pointed the frame at that object. */
        if (store->hop != NO_OFFSET && route->count == 2 &&
            fit_of_store(route, WAKER_PROMISE, store) == FIT_EXACT)
            return false;
    }
    return true;
}

bool wait_starts_child(const struct wait *wait, int32_t offset)
{
    for (size_t i = 0; i < wait->store_count; i++) {
        if (wait->stores[i].hop == NO_OFFSET && wait->stores[i].frame_offset == offset)
            return true;
    }
    return false;
}

bool wait_relays(const struct wait *wait)
{
    for (size_t i = 0; i < wait->store_count; i++) {
        const struct handle_store *store = &wait->stores[i];

        if (store->hop >= FRAME_HEADER_SIZE && store->place != PLACE_GLOBAL && !store->enqueues)
            return true;
    }
    return false;
}

bool wait_establishes(const struct wait *wait, const struct wake *wake,
                      const struct wake_guard *guard)
{
    int level = guard->field.count;

    if (level >= wake->route.count || !route_starts_with(&wake->route, &guard->field))
        return false;
    for (size_t i = 0; i < wait->status_count; i++) {
        const struct status_store *status = &wait->statuses[i];

        if (status->distance == guard->field.addend - wake->route.loads[level].offset &&
            guard_passes(guard, status->value))
            return true;
    }
    return false;
}
