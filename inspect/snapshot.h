/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Every stack of a program at one moment, as addresses. Taking it reads the program's memory;
 * printing it afterwards reads only files.
 */
#ifndef INSPECT_SNAPSHOT_H
#define INSPECT_SNAPSHOT_H

#include "inspect/trace.h"
#include "support/interned.h"

struct thread_stack {
    const struct thread *thread;
    struct trace trace;
};

/* A parked green thread, or the own stack of a thread that is running one. */
struct fiber {
    uint64_t stack_base; /* the stack pointer of its outermost frame */
    const char *context_type;
    uint64_t context;  /* the address of its saved registers */
    pid_t home_thread; /* whose own stack this is, or 0 */
    bool is_confirmed; /* its trace is not one that a finished fiber leaves too */
    struct sframe_coro_registers registers;
    struct trace trace;
};

/* Suspended coroutines that wait at the same places. */
struct task_group {
    struct trace trace;          /* of the first */
    VECTOR(uint64_t) coroutines; /* the innermost one of each chain */
    VECTOR(uint64_t) chains;     /* for each chain in turn, the coroutine of each frame, or 0 */
    bool is_confirmed;           /* the allocator has their frames in use */
};

enum snapshot_part {
    SNAPSHOT_FIBERS = 1,
    SNAPSHOT_TASKS = 2,
    SNAPSHOT_TREE = 4, /* a way to show the tasks */
};

/* The parameters of one coroutine. */
struct arguments {
    char *text; /* such as `id=7, path="/"`; NULL if none is worth a line */
    char *json; /* an object */
};

struct snapshot {
    struct program *program;
    unsigned parts; /* those asked for, beside the threads */
    VECTOR(struct thread_stack) threads;
    VECTOR(struct fiber) fibers;     /* by stack_base */
    VECTOR(struct task_group) tasks; /* the largest first */

    /* If it is set, it is called to fill in `arguments` while the program's memory holds still. */
    void (*read_arguments)(struct snapshot *snapshot);
    struct interned arguments; /* by coroutine */

    /* What lies below the threads' stack pointers, by address. No search looks there. */
    VECTOR(struct address_range) dead_stacks;
};

/* Adds to the program's warnings those about the files that the snapshot's frames are in. */
void snapshot_check_files(const struct snapshot *snapshot);

/* NULL if they were not asked for, or are not known. */
const struct arguments *snapshot_arguments(const struct snapshot *snapshot, uint64_t coroutine);

void snapshot_free(struct snapshot *snapshot);

/* The mapping of the stack that a thread was born with, or NULL. */
const struct mapping *thread_own_stack(const struct program *program, const struct thread *thread);

#endif
