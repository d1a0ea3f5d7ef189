/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A function's instructions, each with its edges and with what the dataflow has found there. */
#ifndef FINISH_FLOW_GRAPH_H
#define FINISH_FLOW_GRAPH_H

#include "finish/flow/state.h"
#include "finish/model.h"

#define NO_NODE UINT32_MAX

enum {
    NO_CFA_OFFSET = -1,
    /* A coroutine of about 2 MiB of code. Analysing it takes some 300 MiB. */
    MAX_NODES = 500000,
};

enum edge_kind {
    EDGE_NEXT,
    EDGE_JUMP,
    EDGE_EXCEPTION,
    EDGE_RESTART, /* a jump that goes on with a new frame: a hand-over to itself, made a loop */
};

struct edge {
    uint32_t to;
    enum edge_kind kind;
};

/* The places that hold the frame. */
struct holders {
    uint32_t registers;
    struct coro_location other; /* a stack slot, or a register that points into the frame */
};

struct node {
    struct instruction instruction;
    uint64_t landing_pad; /* or 0 */
    int32_t cfa_offset;   /* from the stack pointer, by the CFI; or NO_CFA_OFFSET */

    bool is_target; /* of a jump, or of an exception */
    bool is_reached;
    bool leaves;              /* it returns, or is a tail call */
    bool stores_lasting_data; /* in a global, or through the frame */
    bool stores_elsewhere;    /* than in the frame or on the stack */
    bool frees_frame;
    uint32_t first_edge;
    uint32_t edge_count;
    struct holders before;
    struct holders during_call;
    struct cell frame_store; /* of size 0 if it stores nothing in the frame */
    struct comparison condition;
    struct value target;
    struct value first_argument;
    const char *callee; /* of a call or a tail call; "" if it is not known */
};

struct graph_part {
    struct extent extent;
    uint32_t first_node;
    uint32_t node_count;
};

/* Node 0 is the entry. */
struct graph {
    struct world *world;
    VECTOR(struct graph_part) parts;
    VECTOR(struct node) nodes;
    VECTOR(struct edge) edges;
};

/* Decodes a part of the function, with its CFI and landing pads. It moves the nodes. */
bool graph_add_part(struct graph *graph, struct extent extent, struct problem *problem);

/* The instruction that starts at an address, or NO_NODE. */
uint32_t graph_node_at(const struct graph *graph, uint64_t address);

const struct graph_part *graph_part_containing(const struct graph *graph, uint64_t address);

void graph_free(struct graph *graph);

static inline const struct edge *node_edge(const struct graph *graph, const struct node *node,
                                           uint32_t which)
{
    return &graph->edges.items[node->first_edge + which];
}

static inline uint64_t node_end(const struct node *node)
{
    return node->instruction.address + node->instruction.length;
}

/* An instruction of the kinds that fill the room between blocks. */
static inline bool node_is_padding(const struct node *node)
{
    const struct instruction *instruction = &node->instruction;

    return instruction->control == CONTROL_TRAP ||
           (instruction->control == CONTROL_NEXT && instruction->operation_count == 0);
}

static inline bool node_is_call(const struct node *node)
{
    return node->instruction.control == CONTROL_CALL;
}

#endif
