/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/flow/history.h"

static void begin_walk(struct history *history)
{
    history->visit++;
    history->pending.count = 0;
}

static void reach(struct history *history, uint32_t position)
{
    if (position == NO_EVENT || history->events.items[position].visit == history->visit)
        return;
    history->events.items[position].visit = history->visit;
    VECTOR_PUSH(&history->pending, position);
}

static void reach_sources(struct history *history, const struct event *event)
{
    reach(history, event->previous);
    reach(history, event->joined);
}

static const struct event *next_reached(struct history *history)
{
    if (history->pending.count == 0)
        return NULL;
    return &history->events.items[history->pending.items[--history->pending.count]];
}

void history_list_stage(struct history *history, uint32_t stage, event_list *list)
{
    begin_walk(history);
    VECTOR_FOR_EACH (event, &history->events) {
        if (event->kind == EVENT_STAGE && event->stage == stage)
            reach_sources(history, event);
    }
    for (const struct event *event; (event = next_reached(history));) {
        /* clang stores the final index just before it marks the frame as finished. */
        if (event->stage == STAGE_RUNNING || stage == STAGE_FINISHED)
            reach_sources(history, event);
    }
    list->count = 0;
    VECTOR_FOR_EACH (event, &history->events) {
        if (event->stage == stage || event->visit == history->visit)
            VECTOR_PUSH(list, event);
    }
}

bool events_test_the_same(const struct event *left, const struct event *right)
{
    return left->kind == EVENT_TEST && right->kind == EVENT_TEST &&
           value_equal(left->left, right->left) && value_equal(left->right, right->right) &&
           left->condition == right->condition && left->is_test == right->is_test &&
           left->size == right->size;
}

bool history_requires(struct history *history, const struct event *event, const struct event *test)
{
    begin_walk(history);
    for (; event; event = next_reached(history)) {
        if (events_test_the_same(event, test) && event->holds == test->holds)
            continue;
        if (event->previous == NO_EVENT)
            return false;
        reach_sources(history, event);
    }
    return true;
}

void history_free(struct history *history)
{
    VECTOR_FREE(&history->events);
    VECTOR_FREE(&history->pending);
}
