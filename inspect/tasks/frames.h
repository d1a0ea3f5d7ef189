/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Recognizes coroutine frames in memory, by the two pointers that they start with. */
#ifndef INSPECT_TASKS_FRAMES_H
#define INSPECT_TASKS_FRAMES_H

#include "inspect/heap/scan.h"

enum liveness {
    LIVENESS_DEAD,        /* freed, or out of anyone's reach */
    LIVENESS_UNCONFIRMED, /* something points at it, but no allocator vouches for it */
    LIVENESS_CONFIRMED,
};

/* Memory that looks like a coroutine frame. */
struct task {
    uint64_t frame;
    uint64_t resume;
    enum liveness liveness;
    bool is_elided;         /* the compiler put it in its caller's frame, or on a stack */
    bool shows_destruction; /* it will not look like a frame once it has been destroyed */
    bool is_awaiter;        /* of another task that is alive */
    bool is_shown;          /* in a stack or a chain */
};

typedef VECTOR(struct task) task_list;

/* What the tables of a program's modules say. It lasts until the program is refreshed. */
struct frame_finder {
    struct program *program;
    bool has_table;
    VECTOR(struct known_coroutine) coroutines; /* by resume function */
    VECTOR(uint64_t) functions;                /* that resume or destroy, in order */
    bool *function_filter;                     /* spares most words a search among those */
};

struct frame_finder frame_finder_open(struct program *program);
void frame_finder_close(struct frame_finder *finder);

/*
 * The position, from `first` on, of the next word that points to a resume or a destroy function; or
 * words.count. A frame is there, or once was.
 */
size_t frame_finder_next_pointer(const struct frame_finder *finder, struct words words,
                                 size_t first);

/* Whether a frame starts at this address that has neither finished nor shows destruction. */
bool frame_finder_read(const struct frame_finder *finder, uint64_t address, struct task *task);

/* Appends those that start in these words. */
void frame_finder_search(const struct frame_finder *finder, struct words words, task_list *found);

#endif
