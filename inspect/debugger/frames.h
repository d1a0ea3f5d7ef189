/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What gdb needs to know to unwind into a suspended coroutine, and out of it again. */
#ifndef INSPECT_DEBUGGER_FRAMES_H
#define INSPECT_DEBUGGER_FRAMES_H

#include "inspect/program.h"
#include "support/json-values.h"

/*
 * Adds "caller": the registers that differ between a native frame and its caller. Adds nothing
 * unless all of them are known.
 */
void add_caller(json_object *object, struct program *program, const struct sframe_coro_frame *frame,
                const struct sframe_coro_frame *caller);

/*
 * Says where the debug information looks for the coroutine's frame at a resume point:
 *   "pc"         the point, rounded up to an instruction
 *   "registers"  for each register that holds the frame, how far into it that points
 *   "slot"       {"register", "offset"} of a word that holds it; a null register is the CFA
 *   "bridge"     see bridge_pc
 * Adds nothing where there is no debug information.
 */
void add_site(json_object *object, const struct program *program, uint64_t pc);

/* For each coroutine of a chain, appends the address of a word that holds it, or 0. */
void append_holders(json_object *holders, struct program *program, json_object *chain);

/* An address outside all code, for a frame that leads from the heap back down to the stack. */
uint64_t bridge_pc(const struct image *image);

#endif
