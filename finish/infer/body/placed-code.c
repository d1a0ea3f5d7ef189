/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/infer/body/placed-code.h"

#include <libiberty/libiberty.h>
#include <string.h>

/* An inlined coroutine's ramp may bring that coroutine's own co_await lines with it. */
enum fitness {
    IN_OTHER_INLINED_CODE,
    IN_INLINED_AWAITER,
    PLAIN,
    PLAIN_STATEMENT,
    FITNESS_LIMIT,
};

static enum fitness fitness_of(const struct source_place *place)
{
    if (place->inlined)
        return strstr(place->inlined, "await_") ? IN_INLINED_AWAITER : IN_OTHER_INLINED_CODE;
    return place->is_statement ? PLAIN_STATEMENT : PLAIN;
}

static int compare_choices(const void *left_item, const void *right_item)
{
    const struct line_choice *left = left_item;
    const struct line_choice *right = right_item;

    if (left->key != right->key)
        return vector_compare_keys(left, right);
    return (left->node < right->node) - (left->node > right->node);
}

bool placed_code_open(struct placed_code *code, const struct graph *graph)
{
    struct function_lines lines;

    *code = (struct placed_code){.graph = graph};
    if (!function_lines_open(&lines, graph->world->image, graph->parts.items[0].extent.start))
        return false;

    uint64_t previous_key = 0;

    code->places = XNEWVEC(struct source_place, graph->nodes.count);
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        uint64_t address = graph->nodes.items[i].instruction.address;
        struct source_place *place = &code->places[i];

        *place = function_lines_place(&lines, address);

        uint64_t key = (uint64_t)place->line.number * FITNESS_LIMIT + fitness_of(place);

        if (place->line.number > 0 && key != previous_key)
            VECTOR_PUSH(&code->choices, (struct line_choice){key, i});
        previous_key = key;
    }
    function_lines_free(&lines);
    VECTOR_SORT(&code->choices, compare_choices);
    return true;
}

void placed_code_free(struct placed_code *code)
{
    free(code->places);
    VECTOR_FREE(&code->choices);
}

uint64_t placed_code_pc(const struct placed_code *code, struct source_line line)
{
    uint64_t lowest_key = (uint64_t)line.number * FITNESS_LIMIT;
    const struct line_choice *best = VECTOR_FLOOR(&code->choices, lowest_key + FITNESS_LIMIT - 1);

    for (size_t left = best ? best + 1 - code->choices.items : 0; left-- > 0;) {
        const struct line_choice *choice = &code->choices.items[left];

        if (choice->key < lowest_key)
            break;
        if (source_line_equal(code->places[choice->node].line, line))
            return node_end(&code->graph->nodes.items[choice->node]);
    }
    return 0;
}
