/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A function's instructions by source line, and its lines by instruction. */
#ifndef FINISH_INFER_BODY_PLACED_CODE_H
#define FINISH_INFER_BODY_PLACED_CODE_H

#include "binary/lines.h"
#include "finish/flow/graph.h"

/* Instructions in a row that have one line. */
struct line_run {
    uint64_t line;
    uint32_t first_node;
    uint32_t end_node;
};

struct placed_code {
    const struct graph *graph;
    struct function_lines lines;
    struct source_place *places;  /* for each node */
    VECTOR(struct line_run) runs; /* by line */
};

/* False, with nothing to free, if the function has no debug information. */
bool placed_code_open(struct placed_code *code, const struct graph *graph);
void placed_code_free(struct placed_code *code);

/*
 * The PC that best stands for a line, like a return address, or 0. Tracers symbolize it in their
 * own ways. So, as far as the code allows, it is not in an inlined call, both it and the byte
 * before have the line, and the most locals are in scope there.
 */
uint64_t placed_code_pc(const struct placed_code *code, struct source_line line);

#endif
