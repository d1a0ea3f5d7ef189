/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Registers, flags and some memory at one point in the code, and what an instruction does to them.
 */
#ifndef FINISH_FLOW_MACHINE_H
#define FINISH_FLOW_MACHINE_H

#include "finish/decode/decoder.h"
#include "finish/flow/value.h"

enum {
    MAX_CELLS = 96,
    /* The origins of one site's opaque values: one for each register, then each operation. */
    ORIGINS_PER_SITE = 64,
};

/* What all the machines of one analysis share. */
struct world {
    const struct image *image;
    const struct architecture *architecture;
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

struct machine {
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

/* What an instruction did, besides changing the machine. */
struct effects {
    struct value target;
    struct comparison condition;
    size_t store_count;
    struct cell stores[MAX_OPERATIONS];
};

/* As on entry to a function that takes the coroutine frame as its first argument. */
void machine_enter(struct machine *machine, const struct world *world);

/* The bytes of a machine that are in use: all that a copy needs. */
size_t machine_size(const struct machine *machine);

/*
 * Carries out the instruction's operations. Results that cannot be followed become opaque values
 * named after `site`. `choice` decides an OP_SELECT.
 */
void machine_step(struct machine *machine, struct world *world,
                  const struct instruction *instruction, uint32_t site, enum verdict choice,
                  struct effects *effects);

/* The comparison that a branch or a selection would go by. */
struct comparison machine_condition(const struct machine *machine, struct world *world,
                                    const struct instruction *instruction);

/* Forgets all that a callee may change. */
void machine_call(struct machine *machine, const struct world *world, uint32_t site);

/* Puts the frame in each register of the mask. */
void machine_keep_frame_in(struct machine *machine, uint64_t registers);

/* Forgets the stack below the stack pointer. */
void machine_release_stack(struct machine *machine, const struct world *world);

/* Forgets every value that is based on `term`. */
void machine_forget(struct machine *machine, uint32_t term);

/* Makes the offspring the frame, and forgets the old one. */
void machine_adopt_offspring(struct machine *machine);

/* Notes what a branch has shown, on the side where its condition holds or fails. */
void machine_assume(struct machine *machine, const struct world *world,
                    const struct comparison *comparison, enum condition condition,
                    enum verdict verdict);

/* Keeps what is true of `other` too; registers that differ become opaque. True if that is less. */
bool machine_merge(struct machine *machine, const struct machine *other, uint32_t site);

/* `supposition` may be NULL: then only constants are compared. */
enum verdict comparison_decide(const struct world *world, const struct comparison *comparison,
                               enum condition condition, const struct supposition *supposition);

#endif
