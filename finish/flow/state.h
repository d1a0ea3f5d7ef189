/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Registers, flags and some memory at one point in the code, and what an instruction does to them.
 */
#ifndef FINISH_FLOW_STATE_H
#define FINISH_FLOW_STATE_H

#include "finish/decode/decoder.h"
#include "finish/flow/value.h"

enum {
    MAX_STACK_CELLS = 96, /* in a state that remembers nothing else */
    MAX_CELLS = 256,
};

/* What all the states of one analysis share. */
struct world {
    const struct image *image;
    const struct machine *machine;
    struct interned terms;
};

struct cell {
    struct value address;
    struct value value;
    uint16_t size;
};

struct comparison {
    struct value left;
    struct value right;
    uint8_t size;
    bool is_test;
};

enum verdict {
    UNDECIDED,
    HOLDS,
    FAILS,
};

struct state {
    struct value registers[REGISTER_COUNT];
    struct comparison flags;
    /* A branch has shown that `bounded` is below `bound`. */
    struct value bounded;
    uint64_t bound;
    /* A new frame of the coroutine that is being analysed, made by itself. */
    struct value offspring;
    /* False: only the stack is remembered. Other memory is of use only along a single path. */
    bool remembers_all_memory;
    size_t cell_count;
    struct cell cells[MAX_CELLS]; /* oldest first */
};

/* What an instruction did, besides changing the state. */
struct effects {
    struct value target;
    struct comparison condition;
    size_t store_count;
    struct cell stores[MAX_OPERATIONS];
};

/* As on entry to a function that takes the coroutine frame as its first argument. */
void state_enter(struct state *state, const struct world *world);

/* The bytes of a state that are in use: all that a copy needs. */
size_t state_size(const struct state *state);

/*
 * Carries out the instruction's operations. Results that cannot be followed become opaque values
 * named after `site`. `choice` decides an OP_SELECT.
 */
void state_step(struct state *state, struct world *world, const struct instruction *instruction,
                uint32_t site, enum verdict choice, struct effects *effects);

/* What `size` bytes of memory hold, zero-extended. */
struct value state_load(const struct state *state, struct world *world, struct value address,
                        unsigned size);

/* Puts a value in memory. */
void state_store(struct state *state, const struct world *world, struct cell cell);

/* The comparison that a branch or a selection would go by. */
struct comparison state_condition(const struct state *state, struct world *world,
                                  const struct instruction *instruction);

/* Forgets all that a callee may change, but for the mask of registers that it has `spared`. */
void state_call(struct state *state, const struct world *world, uint32_t site, uint64_t spared);

/* Forgets the stack below the stack pointer. */
void state_release_stack(struct state *state, const struct world *world);

/* Forgets every value that is based on `term`. */
void state_forget(struct state *state, uint32_t term);

/* Makes the offspring the frame, and forgets the old one. */
void state_adopt_offspring(struct state *state);

/* Notes what a branch has shown, on the side where its condition holds or fails. */
void state_assume(struct state *state, const struct world *world,
                  const struct comparison *comparison, enum condition condition,
                  enum verdict verdict);

/* Keeps what is true of `other` too; registers that differ become opaque. True if that is less. */
bool state_merge(struct state *state, const struct state *other, uint32_t site);

/* `supposition` may be NULL: then only constants are compared. */
enum verdict comparison_decide(const struct world *world, const struct comparison *comparison,
                               enum condition condition, const struct supposition *supposition);

#endif
