/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A debug file with nothing but symbols, which lets gdb unwind through the heap.
 *
 * Without optimization, GCC locates a coroutine's frame from the CFA, so an awaiter's CFA has to
 * lie beside a word that points at it. gdb ends a trace at a CFA that is below the previous one,
 * except in a function named __morestack (get_prev_frame_always_1 in its frame.c). So the byte
 * before each such resume point gets that name, and so does the one before bridge_pc.
 */
#ifndef INSPECT_DEBUGGER_STAND_IN_H
#define INSPECT_DEBUGGER_STAND_IN_H

#include "inspect/program.h"

/* Leaves `path` uncreated if the file has no such resume point. */
bool stand_in_write(struct object_file *file, const char *path, struct problem *problem);

#endif
