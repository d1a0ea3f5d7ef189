/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Prints a snapshot, with names and lines. doc/stack.md describes both forms. */
#ifndef INSPECT_REPORT_H
#define INSPECT_REPORT_H

#include <stdio.h>

#include "inspect/snapshot.h"
#include "support/json-values.h"

void report_text(FILE *out, const struct snapshot *snapshot);
void report_json(FILE *out, const struct snapshot *snapshot);

/* Appends one object for each call that the frame stands for. */
void append_frame_json(json_object *array, const struct program *program,
                       const struct sframe_coro_frame *frame);

/* Addresses are strings, since not every reader of JSON keeps all 64 bits of a number. */
void add_address(json_object *object, const char *key, uint64_t address);

#endif
