/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds parked green threads. */
#ifndef INSPECT_FIBERS_H
#define INSPECT_FIBERS_H

#include "inspect/snapshot.h"

/* Fills in snapshot->fibers. Its threads must be there. */
void find_fibers(struct snapshot *snapshot);

/* Drops what an unwinder makes of the memory above a fiber's first frame. */
void end_trace_at_fiber_start(struct program *program, struct trace *trace);

/* Reads the saved context at `address`, of whichever type it is. Fills in no trace. */
bool read_fiber_context(struct program *program, uint64_t address, struct fiber *fiber);

#endif
