/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The oracle's parts: a stepper for each architecture reports every instruction, truth.c works out
 * from them what a trace should be, judge.c holds the reader's trace against that, and findings.c
 * counts. All of it runs in a signal handler, so it uses fixed tables.
 */
#ifndef ORACLE_INTERNAL_H
#define ORACLE_INTERNAL_H

#include <stdbool.h>
#include <ucontext.h>

#include "oracle.h"

struct oracle_program {
    void (*body)(void);
    const struct oracle_mark *marks;
    const struct oracle_mark *marks_end;
    char *image;
    char *code; /* the executable segment */
    char *code_end;
};

/* The machine just before an instruction. */
struct step {
    const ucontext_t *context;
    uintptr_t pc;
    uintptr_t sp;
    uintptr_t first_argument;
    bool may_have_returned;
    /* If the last instruction was a call: where it returns, and the stack pointer then. */
    uintptr_t return_address;
    uintptr_t caller_sp;
    bool was_called_directly;
};

/*
 * Calls the body, and `observe` before each instruction from some point before to some after.
 * When that returns false, in a library, the next step is the next in the program's own code.
 */
void stepper_run(const struct oracle_program *program, bool (*observe)(const struct step *));

/* The value of the register whose name starts the text. */
uintptr_t stepper_register(const ucontext_t *context, const char *name);

enum {
    MAX_AWAITERS = 4
};

struct await {
    struct task *awaiter;
    unsigned runs; /* the awaiter waits only as long as this is its count */
};

struct task {
    uintptr_t frame;
    uintptr_t resume;
    unsigned runs; /* how often it has been created or resumed */
    unsigned born; /* its count of runs when it was last created */
    unsigned line; /* of the co_await at which it last suspended */
    bool is_known; /* it has run, and has not been destroyed */
    bool is_freed;
    bool stopped_outside_body; /* it has suspended in its ramp, or inlined */
    int stop_level;            /* the call in which it last suspended, */
    unsigned long stop_call;   /* and that call's number */
    struct await awaits[MAX_AWAITERS];
    unsigned long last_spliced;  /* the number of that step */
    unsigned long awaited_since; /* orders the awaits */
};

enum activity {
    ACTIVITY_NONE,
    ACTIVITY_RUNNING,
    ACTIVITY_SUSPENDED,
    ACTIVITY_HANDED_OVER,
    ACTIVITY_DESTROYING,
};

/* A native frame, known from the call that made it. */
struct call {
    unsigned long number;
    uintptr_t return_address;
    uintptr_t caller_sp;
    enum activity activity;
    struct task *task;
    unsigned task_runs;
};

enum {
    MAX_CALLS = 1 << 14
};

struct truth {
    struct call calls[MAX_CALLS]; /* outermost first */
    int depth;
    struct task *resumed; /* the task whose resume function starts with this instruction, if any */
    unsigned resumed_line;
    bool works;   /* this step is at ORACLE_WORKS */
    bool unwinds; /* an exception is on its way to a landing pad */
    unsigned unwindings;
};

void truth_begin(const struct oracle_program *program);

/* Takes in the step. NULL outside the program's body. */
const struct truth *truth_follow(const struct step *step);

bool truth_has_finished(const struct task *task);

/* An unfinished task for which this frame's coroutine waits now, or NULL. A frame of 0 is any. */
struct task *truth_awaited_by(uintptr_t frame);

/* The coroutine with this frame, if it waits for the task now; or NULL. A frame of 0 is any. */
struct task *truth_awaiter(const struct task *task, uintptr_t frame);

enum finding {
    FINDING_STEP,        /* by outcome */
    FINDING_INSTRUCTION, /* by address and outcome, in the coroutine's own body */
    FINDING_CALL_SITE,   /* by return address and outcome */
    FINDING_AWAIT,       /* by the PC given, the true line, and the true resume function */
    FINDING_WRONG,       /* by address and fault */
};

/* The counts are shared with the copies of the process that are made after this. */
void findings_begin(void);

/* Counts one more of a finding. Texts are told apart by their addresses. */
void findings_add(enum finding finding, const char *text, uintptr_t address, uintptr_t function,
                  unsigned line);

/* Prints a line for each, with the program's addresses as in its file. */
void findings_print(const struct oracle_program *program);

/* An index below `size`, which is a power of two, to start a search of an open table from. */
static inline unsigned first_slot(uintptr_t key, unsigned size)
{
    return (key * 0x9e3779b97f4a7c15 >> 40) & (size - 1);
}

#endif
