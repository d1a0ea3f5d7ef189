/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the paths of one exploration did: a graph of events, each pointing at the one before it. */
#ifndef FINISH_FLOW_HISTORY_H
#define FINISH_FLOW_HISTORY_H

#include "finish/flow/state.h"

#define NO_EVENT UINT32_MAX

/* How far a coroutine has come. Any smaller value is the index with which it has suspended. */
enum {
    STAGE_RUNNING = 1 << 16,
    STAGE_FINISHED,
    STAGE_CREATING, /* it has no frame yet */
};

enum event_kind {
    EVENT_JOIN,       /* the path that ends at `joined` was given up for this one */
    EVENT_STAGE,      /* the path has entered its stage */
    EVENT_TEST,       /* a branch has shown that `condition` holds of `left` and `right` */
    EVENT_STORE,      /* `right` is stored at `left`, which is not on the stack */
    EVENT_CALL,       /* of unseen code at `left`, with `right` as its first argument */
    EVENT_ARGUMENT,   /* unseen code is given `right`, itself or in an object on the stack */
    EVENT_ALLOCATION, /* `right` is new memory */
    EVENT_FREE,       /* the frame is freed */
    EVENT_RETURN,     /* the outermost function returns `right` */
    EVENT_LOST,       /* the path could not be followed */
};

struct event {
    struct value left;
    struct value right;
    uint32_t previous;
    uint32_t joined;
    uint32_t stage;
    uint32_t place; /* a hash of the instruction's address and of the calls that led to it */
    uint8_t kind;
    uint8_t size;
    uint8_t condition;
    bool is_test; /* as in struct comparison */
    bool holds;   /* false: the condition fails */
    uint32_t visit;
};

struct history {
    VECTOR(struct event) events;
    uint32_t visit;
    VECTOR(uint32_t) pending;
};

typedef VECTOR(const struct event *) event_list;

/* The events of a stage, and all those of a running coroutine that lead up to it. */
void history_list_stage(struct history *history, uint32_t stage, event_list *list);

/* Whether every path to `event` has passed `test`, or another that showed the same. */
bool history_requires(struct history *history, const struct event *event, const struct event *test);

/* The event before this one on the path that made it, or NULL. */
static inline const struct event *event_before(const struct history *history,
                                               const struct event *event)
{
    return event->previous == NO_EVENT ? NULL : &history->events.items[event->previous];
}

static inline struct comparison event_comparison(const struct event *test)
{
    return (struct comparison){test->left, test->right, test->size, test->is_test};
}

static inline bool event_requires_equality(const struct event *event)
{
    return event->kind == EVENT_TEST && !event->is_test &&
           event->condition == (event->holds ? CONDITION_EQUAL : CONDITION_NOT_EQUAL);
}

/* Whether two tests ask the same, whatever their answers. */
bool events_test_the_same(const struct event *left, const struct event *right);

void history_free(struct history *history);

#endif
