/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Compilers keep data out of code on our architectures, so a part is decoded from end to end. */
#include "finish/flow/graph.h"

#include <inttypes.h>

#include "finish/flow/callee.h"

enum {
    SHORT_INSTRUCTION = 2 /* in bytes; so short that the room left over takes a cold part */
};

/* The first node at or after an address in the part, or the node after the part's last. */
static uint32_t first_node_from(const struct graph *graph, const struct graph_part *part,
                                uint64_t address)
{
    const struct node *first = &graph->nodes.items[part->first_node];
    const struct node *before = vector_floor(first, part->node_count, sizeof *first, address - 1);

    return before ? before + 1 - graph->nodes.items : part->first_node;
}

static bool note_cfa_offsets(const struct eh_row *row, void *context)
{
    struct graph *graph = context;
    const struct graph_part *part = VECTOR_LAST(&graph->parts);
    const struct value_rule *cfa = &row->rule.cfa;
    uint32_t end = first_node_from(graph, part, row->end);

    if (cfa->kind != RULE_REGISTER || cfa->dwarf_register != graph->world->machine->stack_pointer)
        return true;
    for (uint32_t i = first_node_from(graph, part, row->start); i < end; i++)
        graph->nodes.items[i].cfa_offset = cfa->offset;
    return true;
}

/* Reads the call-site table of an LSDA, as the C and C++ personality routines do. */
static bool note_landing_pads(struct graph *graph, const struct function *function)
{
    const struct graph_part *part = VECTOR_LAST(&graph->parts);
    struct bytes lsda = image_cursor_at(graph->world->image, function->lsda);
    uint8_t pads_encoding = bytes_u8(&lsda);
    uint64_t pads_base = pads_encoding == POINTER_OMITTED ? function->start
                                                          : sfc_bytes_pointer(&lsda, pads_encoding);

    if (bytes_u8(&lsda) != POINTER_OMITTED)
        sfc_bytes_uleb128(&lsda); /* the offset of the type table */

    uint8_t encoding = bytes_u8(&lsda);
    uint64_t table_size = sfc_bytes_uleb128(&lsda);
    struct bytes sites = bytes_take(&lsda, table_size);

    while (sites.left > 0) {
        uint64_t start = function->start + sfc_bytes_pointer(&sites, encoding);
        uint32_t end = first_node_from(graph, part, start + sfc_bytes_pointer(&sites, encoding));
        uint64_t pad = sfc_bytes_pointer(&sites, encoding);

        sfc_bytes_uleb128(&sites); /* the action */
        for (uint32_t i = first_node_from(graph, part, start); pad && i < end; i++)
            graph->nodes.items[i].landing_pad = pads_base + pad;
    }
    return !sites.failed;
}

static bool read_unwind_information(struct graph *graph, struct extent extent,
                                    struct problem *problem)
{
    const struct image *image = graph->world->image;
    const struct function *function = image_function_containing(image, extent.start);
    struct eh_frame eh_frame = image_eh_frame(image);
    struct eh_fde fde;

    if (!function)
        return true;
    if (sfc_eh_fde_at(&eh_frame, function->fde_offset, &fde) != FORMAT_OK ||
        sfc_eh_visit_rows(&fde, note_cfa_offsets, graph) != FORMAT_OK)
        return fail(problem, "its CFI cannot be read");
    if (function->lsda && !note_landing_pads(graph, function))
        return fail(problem, "its exception table cannot be read");
    return true;
}

bool graph_add_part(struct graph *graph, struct extent extent, struct problem *problem)
{
    struct graph_part part = {.extent = extent, .first_node = graph->nodes.count};

    uint64_t likely_count = (extent.end - extent.start) / SHORT_INSTRUCTION;

    /* Nodes are large: copying them as the vector grows would cost more than decoding them. */
    VECTOR_RESERVE(&graph->nodes, likely_count < MAX_NODES ? likely_count : MAX_NODES);
    for (uint64_t address = extent.start; address < extent.end; part.node_count++) {
        if (graph->nodes.count == MAX_NODES)
            return fail(problem, "it has more than %d instructions", MAX_NODES);
        VECTOR_RESERVE(&graph->nodes, 1);

        struct node *node = &graph->nodes.items[graph->nodes.count];

        *node = (struct node){.cfa_offset = NO_CFA_OFFSET, .callee = ""};
        if (!decode_at(graph->world, address, &node->instruction) || node_end(node) > extent.end)
            return fail(problem, "the instruction at %#" PRIx64 " cannot be decoded", address);
        graph->nodes.count++;
        address = node_end(node);
    }
    VECTOR_PUSH(&graph->parts, part);
    return read_unwind_information(graph, extent, problem);
}

const struct graph_part *graph_part_containing(const struct graph *graph, uint64_t address)
{
    VECTOR_FOR_EACH (part, &graph->parts) {
        if (address >= part->extent.start && address < part->extent.end)
            return part;
    }
    return NULL;
}

uint32_t graph_node_at(const struct graph *graph, uint64_t address)
{
    const struct graph_part *part = graph_part_containing(graph, address);

    if (!part)
        return NO_NODE;

    uint32_t node = first_node_from(graph, part, address + 1) - 1;

    return graph->nodes.items[node].instruction.address == address ? node : NO_NODE;
}

void graph_free(struct graph *graph)
{
    VECTOR_FREE(&graph->parts);
    VECTOR_FREE(&graph->nodes);
    VECTOR_FREE(&graph->edges);
}
