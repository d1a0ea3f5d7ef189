/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Whether one wake and one wait can be the two ends of a link. */
#ifndef FINISH_INFER_LINK_FIT_H
#define FINISH_INFER_LINK_FIT_H

#include "finish/evidence.h"

/* Whose code makes a wake. */
enum waker {
    WAKER_PROMISE,
    WAKER_BODY,
    WAKER_CALLBACK,
    WAKER_UNSEEN, /* it is only supposed, of a member that awaiters fill */
};

enum fit {
    FIT_NONE,
    FIT_GLOBAL, /* the handle is stored in a global, which the route may lead to */
    FIT_LOOSE,  /* the two ends may point at different parts of one object */
    FIT_EXACT,  /* it is stored at the offset from which it is loaded */
};

enum fit fit_of(const struct wake *wake, enum waker waker, const struct wait *wait);

/* The same for the word that a route loads last, whatever the store puts there. */
enum fit fit_of_slot(const struct load_path *route, enum waker waker,
                     const struct handle_store *store);

/*
 * Whether the wake only takes a handle out of some other object, which nothing else ties to this
 * coroutine. A scheduler's next job is kept like that.
 */
bool is_unrelated_slot(const struct wake *wake, const struct wait *wait);

/* Whether the handle goes to this offset in the frame of a coroutine that the wait starts. */
bool wait_starts_child(const struct wait *wait, int32_t offset);

/* Whether the handle goes into what may be another frame, and that into an object. */
bool wait_relays(const struct wait *wait);

/* Whether the wait sets the field that the guard tests, to a value that passes. */
bool wait_establishes(const struct wait *wait, const struct wake *wake,
                      const struct wake_guard *guard);

#endif
