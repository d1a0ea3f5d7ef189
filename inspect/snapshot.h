/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Every stack of a program at one moment, as addresses. Taking it reads the program's memory;
 * printing it afterwards reads only files.
 */
#ifndef INSPECT_SNAPSHOT_H
#define INSPECT_SNAPSHOT_H

#include "inspect/trace.h"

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
    bool is_confirmed;           /* the allocator has their frames in use */
};

enum snapshot_part {
    SNAPSHOT_FIBERS = 1,
    SNAPSHOT_TASKS = 2,
};

struct snapshot {
    struct program *program;
    unsigned parts; /* those asked for, beside the threads */
    VECTOR(struct thread_stack) threads;
    VECTOR(struct fiber) fibers;     /* by stack_base */
    VECTOR(struct task_group) tasks; /* the largest first */

    /* What lies below the threads' stack pointers, by address. No search looks there. */
    VECTOR(struct address_range) dead_stacks;
};

/* Adds to the program's warnings those about the files that the snapshot's frames are in. */
void snapshot_check_files(const struct snapshot *snapshot);

void snapshot_free(struct snapshot *snapshot);

/* The mapping of the stack that a thread was born with, or NULL. */
const struct mapping *thread_own_stack(const struct program *program, const struct thread *thread);

#endif
