/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Keeps the number of paths down: where they meet, only one that brings something new goes on. */
#ifndef FINISH_FLOW_MEETING_H
#define FINISH_FLOW_MEETING_H

#include "finish/flow/history.h"

enum {
    MAX_SURVIVORS = 8
};

struct path {
    uint64_t address;
    uint32_t stage;
    uint32_t event;  /* its last */
    uint32_t unread; /* the mask of registers that have been written and not used since */
    uint32_t laps;   /* how many jumps it has taken backwards */
    struct state state;
};

/* An instruction, in one call of its function and in one stage. */
struct meeting {
    uint64_t address;
    uint32_t stage;
    unsigned decided_count; /* for the explorer: how often constants have decided a branch here */
    unsigned capacity;      /* MAX_SURVIVORS, unless the explorer wants fewer */
    unsigned survivor_count;
    struct path *survivors[MAX_SURVIVORS]; /* as they arrived */
};

typedef VECTOR(struct meeting) meeting_list;

/* A copy on the heap, without the cells that are not in use. */
struct path *path_copy(const struct path *path);
void path_assign(struct path *path, const struct path *source);

/* Makes the event the path's last, in its stage. */
void path_record(struct path *path, struct history *history, struct event event);

/* Good until the next call. */
struct meeting *meeting_at(meeting_list *meetings, uint64_t address, uint32_t stage);

/*
 * Whether the path should go on. If not, its history is joined to that of the most similar one that
 * did. `registers` is the mask of those that matter from here on.
 */
bool meeting_admits(struct meeting *meeting, struct path *path, uint64_t registers,
                    const struct world *world, struct history *history);

void meetings_free(meeting_list *meetings);

#endif
