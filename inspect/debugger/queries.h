/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What the gdb script asks, in JSON. This is private: the script and the library are installed
 * together. Registers are an object from gdb's names to numbers, with "pc" and "sp" among them.
 */
#ifndef INSPECT_DEBUGGER_QUERIES_H
#define INSPECT_DEBUGGER_QUERIES_H

#include <stdio.h>

#include "inspect/arguments/parameters.h"
#include "support/json-values.h"

/* The library's one export. The answer lasts until the next call; on failure it has "error". */
const char *sframe_coro_debugger_query(const char *request);

/* Prints the answer to request["query"]. */
bool answer_query(FILE *out, struct program *program, struct parameter_finder *finder,
                  json_object *request, struct problem *problem);

/* A thread from {"id", "registers"}. */
struct thread thread_from_json(const struct machine *machine, json_object *object);

#endif
