/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Puts a program's frames to the symbolizer. */
#ifndef INSPECT_FRAME_CALLS_H
#define INSPECT_FRAME_CALLS_H

#include "inspect/trace.h"

/* The address to look up for a frame's function and line. */
uint64_t frame_lookup_address(const struct sframe_coro_frame *frame);

/* A frame and the file that it is in, whether a process or a log tells that. */
struct located_frame {
    const struct sframe_coro_frame *frame;
    struct object_file *file; /* or NULL */
    uint64_t bias;
    bool is_32_bit;
};

struct located_frame locate_frame(const struct program *program,
                                  const struct sframe_coro_frame *frame);

/*
 * The address to print. An awaiter's may lie within an instruction, where a debugger cannot stand
 * and a breakpoint would corrupt the code, so it is printed as the end of that instruction.
 */
uint64_t frame_shown_pc(struct located_frame located);

/* The calls that a frame stands for, innermost first: at least one, though it may say nothing. */
struct source_calls frame_calls(struct located_frame located);

/* Whether the frame is a coroutine's, in a file that was linked without the flag. */
bool frame_lacks_table(struct located_frame located);

/*
 * What a chain waits for, such as `Mutex::lock`; or NULL. It takes the two innermost frames, of
 * which the second may be zeroed, and reads no memory.
 */
const char *chain_awaited_operation(struct located_frame leaf, struct located_frame awaiter);
const char *trace_awaited_operation(const struct program *program, const struct trace *trace);

#endif
