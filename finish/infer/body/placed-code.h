/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A function's instructions by source line, and its lines by instruction. */
#ifndef FINISH_INFER_BODY_PLACED_CODE_H
#define FINISH_INFER_BODY_PLACED_CODE_H

#include "binary/lines.h"
#include "finish/flow/graph.h"

struct line_choice {
    uint64_t key; /* the line's number, then how well the node stands for it */
    uint32_t node;
};

struct placed_code {
    const struct graph *graph;
    struct source_place *places; /* for each node */
    VECTOR(struct line_choice) choices;
};

/* False, with nothing to free, if the function has no debug information. */
bool placed_code_open(struct placed_code *code, const struct graph *graph);
void placed_code_free(struct placed_code *code);

/*
 * The PC that best stands for a line, like a return address, or 0. If it can be, it is not in
 * inlined code, so that even a symbolizer that does not expand inlined calls gives this line.
 */
uint64_t placed_code_pc(const struct placed_code *code, struct source_line line);

#endif
