/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Decides which source line a suspend point is on, and finds a PC that has that line. */
#ifndef FINISH_INFER_BODY_AWAIT_LINE_H
#define FINISH_INFER_BODY_AWAIT_LINE_H

#include "finish/flow/flow.h"
#include "finish/infer/body/phases.h"
#include "finish/infer/body/placed-code.h"

/* What the code shows of one suspend point. Each is a node, or NO_NODE. */
struct suspend_site {
    uint64_t index;
    uint32_t store;  /* of the index */
    uint32_t target; /* where it goes on */
};

/* A node that is part of one point's await_suspend. */
struct suspend_call {
    uint64_t index;
    uint32_t node;
};

struct await_lines {
    const struct flow *flow;
    const struct dispatch *dispatch;
    const struct node_phase *phases;
    const struct coroutine *coroutine;
    struct placed_code body;
    VECTOR(struct suspend_call) suspend_calls;
    struct placed_code ramp; /* decoded when it is first needed */
    struct graph ramp_graph;
    bool has_tried_ramp;
    /* Compilers give these two to their own code. GCC's switch has the function's last line. */
    struct source_line opening;
    struct source_line closing;
};

/* The first four members must be set. False, with nothing to free, if there are no lines. */
bool await_lines_open(struct await_lines *lines);
void await_lines_free(struct await_lines *lines);

/*
 * Like a return address; 0 if no line can be told, or no code has it. The line is approximate if
 * nothing shows the co_await itself, and it is that of the code nearby.
 */
uint64_t await_lines_pc(struct await_lines *lines, const struct suspend_site *site,
                        bool *is_approximate);

#endif
