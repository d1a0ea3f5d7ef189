/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Puts a program's frames to the symbolizer. */
#ifndef INSPECT_FRAME_CALLS_H
#define INSPECT_FRAME_CALLS_H

#include "inspect/program.h"

/* The address to look up for a frame's function and line. */
uint64_t frame_lookup_address(const struct sframe_coro_frame *frame);

/* The calls that a frame stands for, innermost first: at least one, though it may say nothing. */
struct source_calls frame_calls(const struct program *program,
                                const struct sframe_coro_frame *frame);

#endif
