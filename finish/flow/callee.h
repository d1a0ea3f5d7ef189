/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What a call goes to, through the PLT or the GOT if need be, and what its name implies. */
#ifndef FINISH_FLOW_CALLEE_H
#define FINISH_FLOW_CALLEE_H

#include "finish/flow/state.h"

struct callee {
    const char *name; /* "" if it is not known */
    uint64_t address; /* of its code in this image, or 0 */
};

/* `target` is the value that a call or a jump goes to. */
struct callee callee_of(struct world *world, struct value target);

/* A retpoline stands for a call through one register. False if the callee is none. */
bool callee_is_retpoline(const struct machine *machine, const char *name, unsigned *number);

bool callee_never_returns(const char *name);

/* It ends the process, and runs none of the program's code but a crash handler. */
bool callee_aborts(const char *name);

/* It never returns, but the process goes on. */
bool callee_goes_on_elsewhere(const char *name);

/* It releases the memory that its first argument points at. */
bool callee_frees(const char *name);

bool callee_allocates(const char *name);

/* A function of the C or C++ library that does nothing with a coroutine, whatever it is given. */
bool callee_is_bystander(const char *name);

/* A compiler inserts the call for a sanitizer, a profiler or a stack check. */
bool callee_is_instrumentation(const char *name);

/* False if there is no instruction at that address. */
bool decode_at(const struct world *world, uint64_t address, struct instruction *instruction);

/*
 * Of the registers that any callee may change and that hold the frame or a constant, the mask of
 * those that this one leaves alone. GCC relies on that (-fipa-ra) when it has compiled the callee.
 */
uint64_t callee_spares(const struct world *world, const struct state *state, struct value target);

#endif
