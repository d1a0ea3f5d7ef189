/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What a coroutine's code shows of the two ends of a link: whom it wakes as it ends, and where it
 * leaves its own address when it waits. These are compared as bytes, so none has any padding.
 */
#ifndef FINISH_EVIDENCE_H
#define FINISH_EVIDENCE_H

#include <stdbool.h>
#include <stdint.h>

#include "libsframe-coro/formats/coro-format.h"
#include "support/vector.h"

enum {
    MAX_LOADS = 6,
    MAX_GUARDS = 4,
    MAX_HANDLE_STORES = 8,
    MAX_STATUS_STORES = 8,
    /* A constant below this is a status, and not an address such as noop_coroutine's. */
    MAX_STATUS = 0x200,
    NO_OFFSET = INT32_MIN,
};

/* How a value is reached from a pointer: some loads, then a sum. */
struct load_path {
    int32_t count;
    struct route_load {
        int32_t offset;
        int32_t mask; /* applied to what is loaded, or 0 */
    } loads[MAX_LOADS];
    int32_t addend;
};

/* A test that a field has passed on every path to a wake. */
struct wake_guard {
    struct load_path field; /* to its address */
    struct coro_step test;
    uint8_t is_overwritten; /* by the same code, as in exchange(true) */
    uint8_t picks_first;    /* it is a count, which has this value until the first has finished */
    uint16_t is_early;      /* the test was made before the final suspend, so maybe by the body */
};

enum wake_kind {
    WAKE_RESUMES, /* the value is called as a handle */
    WAKE_POSTS,   /* it is stored elsewhere or given to unseen code, so it may be anything */
    WAKE_CALLS,   /* it is the address of a function pointer or a vtable pointer that is called */
};

enum wake_time {
    WAKE_FINAL,    /* once the coroutine has finished */
    WAKE_LAST_ACT, /* on its way there: in co_return, or in the body */
    WAKE_YIELD,    /* as it suspends without waiting for anything */
};

/* How a function pointer, or a table of them, is called. */
struct call_shape {
    int32_t slot;              /* in the table, or NO_OFFSET for a function pointer */
    struct load_path argument; /* the first, from the address of that pointer */
};

struct wake {
    struct load_path route;
    struct call_shape call;
    struct wake_guard guards[MAX_GUARDS];
    uint16_t floor; /* values up to this one are not woken */
    uint8_t guard_count;
    uint8_t kind;
    uint8_t time;
    uint8_t dequeues_own;   /* it is taken off a list whose head is in the frame */
    uint8_t dequeues_other; /* or off another list */
    uint8_t is_repeated;    /* the same code wakes the next of that list too */
    uint8_t updates_holder; /* an object on the route gets a result, a count or a status */
    uint8_t marks_holder;   /* and that is a constant other than 0, such as "done" */
    uint8_t is_local;       /* the route starts at a variable that the body sets */
    uint8_t lacks_guard;    /* only the first to finish makes it, and no step can test for that */
};

typedef VECTOR(struct wake) wake_list;
typedef VECTOR(uint32_t) place_list; /* as in flow/history.h */

struct ending {
    wake_list wakes;
    bool is_reached;
    bool frees_frame;
    bool is_obscure; /* unseen code gets the frame, or resumes something from elsewhere */
    bool calls_unseen_code;
    bool is_cut_short;     /* more steps might show more */
    int32_t count_offset;  /* in the frame, of the pointer to a shared state's count; or 0 */
    place_list last_calls; /* the last that were passed over on the way to it */
};

/* Whether the final suspend may run another coroutine before it returns. */
static inline bool ending_may_resume(const struct ending *ending)
{
    VECTOR_FOR_EACH (wake, &ending->wakes) {
        if (wake->time == WAKE_FINAL && wake->kind != WAKE_POSTS)
            return true;
    }
    return !ending->is_reached || ending->is_obscure || ending->calls_unseen_code;
}

enum store_place {
    PLACE_OBJECT, /* behind a pointer */
    PLACE_NEW,    /* in memory that has just been allocated */
    PLACE_FRAME,  /* in its own frame */
    PLACE_GLOBAL,
};

/*
 * The frame's address plus `addend` is stored at `offset`. With a `hop`, what is stored there is
 * the address of a node, which has the frame's at that offset.
 */
struct handle_store {
    int32_t offset;
    int32_t addend;
    int32_t hop;
    int32_t key_offset;   /* where the node has a pointer to code or to a table, or NO_OFFSET */
    int32_t frame_offset; /* `offset` in the frame of a coroutine that is started here, likewise */
    uint8_t place;
    uint8_t enqueues;
    uint8_t key_is_table;
    uint8_t reserved;
};

/* A constant that is stored at `distance` from a handle. */
struct status_store {
    int32_t distance;
    uint16_t size;
    uint16_t value;
};

/* What the await_suspend of one resume point does. */
struct wait {
    struct handle_store stores[MAX_HANDLE_STORES];
    struct status_store statuses[MAX_STATUS_STORES];
    int32_t chain_offset; /* the member of the frame that chains it in a queue, or NO_OFFSET */
    uint8_t store_count;
    uint8_t status_count;
    uint8_t is_seen;
    uint8_t escapes; /* unseen code gets the handle */
    uint8_t enqueues;
    uint8_t stores_code; /* the address of a function or of a table of them, as for a callback */
    uint8_t is_initial;
    uint8_t is_scheduled; /* the coroutine itself, and not a node, goes into a queue or a global */
};

struct evidence {
    struct ending ending;
    VECTOR(struct wait) waits; /* one for each resume point */
};

static inline void ending_free(struct ending *ending)
{
    VECTOR_FREE(&ending->wakes);
    VECTOR_FREE(&ending->last_calls);
    *ending = (struct ending){0};
}

static inline void evidence_free(struct evidence *evidence)
{
    ending_free(&evidence->ending);
    VECTOR_FREE(&evidence->waits);
}

#endif
