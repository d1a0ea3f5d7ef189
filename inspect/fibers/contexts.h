/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The types of saved context, a file for each, and what they need to know of x86-64 code. */
#ifndef INSPECT_FIBERS_CONTEXTS_H
#define INSPECT_FIBERS_CONTEXTS_H

#include "inspect/heap/scan.h"

/* DWARF's numbers for the registers that a context keeps. */
enum saved_register {
    SAVED_RBX = 3,
    SAVED_RBP = 6,
    SAVED_RSP = 7,
    SAVED_R12 = 12,
    SAVED_R13,
    SAVED_R14,
    SAVED_R15,
    SAVED_LIMIT
};

/* Where Boost.Context's switch puts things, in bytes from the fcontext_t that it hands on. */
struct fcontext_layout {
    uint64_t switch_function;
    int control_words;
    int pc;
    int registers[SAVED_LIMIT]; /* or -1 */
};

enum {
    REMEMBERED_TAIL_CALLERS = 61
};

/* What reading contexts needs to know of one program. */
struct context_reader {
    struct program *program;
    struct address_range code; /* holds every module */
    uint64_t pointer_guard;
    VECTOR(struct fcontext_layout) fcontext_layouts;
    uint64_t tail_callers[REMEMBERED_TAIL_CALLERS];
};

typedef VECTOR(uint64_t) address_list;

enum fiber_life {
    FIBER_PARKED,
    FIBER_PERHAPS_FINISHED,
    FIBER_FINISHED
};

struct context_type {
    const char *name;
    /* A context that is in use is always pointed at, since its address is all that is kept. */
    bool needs_reference;
    void (*prepare)(struct context_reader *reader);
    /* Adds the addresses of what may be contexts, judged by one word each. */
    void (*spot)(const struct context_reader *reader, struct words words, address_list *found);
    bool (*read)(const struct context_reader *reader, uint64_t address,
                 struct sframe_coro_registers *registers);
    /* Judges a traced context, if a fiber saves one of this type as it ends. */
    enum fiber_life (*life)(struct program *program, const struct fiber *fiber);
};

extern const struct context_type ucontext_type, jmp_buf_type, fcontext_type;

/* Whether `pc` is the return address that makecontext or make_fcontext gives a new stack. */
bool is_fiber_start(struct program *program, uint64_t pc);

/* The function that the call before a return address goes to, past any PLT stub; or 0. */
uint64_t call_target(struct program *program, uint64_t return_address);

/* Whether a function that starts at `entry` really begins at `first`, after any landing mark. */
bool is_same_entry(const struct program *program, uint64_t entry, uint64_t first);

/* Whether the function is the switch that runs another function on the stack that it goes to. */
bool is_ontop_switch(const struct program *program, uint64_t entry);

/* Whether the code proves that some frame of a traced context is left over from an earlier time. */
bool is_overwritten(struct context_reader *reader, const struct fiber *fiber);

#endif
