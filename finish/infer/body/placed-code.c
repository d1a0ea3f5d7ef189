/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/infer/body/placed-code.h"

#include <libiberty/libiberty.h>
#include <string.h>
#include <sys/param.h>

/* A macro can put thousands of suspend points on one line, and each would look at all its code. */
enum {
    MAX_CHOICES = 1024
};

/* An inlined coroutine's ramp may bring that coroutine's own co_await lines with it. */
enum inlining {
    IN_OTHER_INLINED_CODE,
    IN_INLINED_AWAITER,
    NOT_INLINED,
};

/* What speaks for a PC, from the most important down. More is better in each. */
enum merit {
    MERIT_INLINING,
    MERIT_BOTH_SIDES, /* the PC itself has the line too */
    MERIT_UNDISPUTED, /* gdb finds the same line */
    MERIT_BLOCK_DEPTH,
    MERIT_BOUNDARY, /* an instruction starts at it */
    MERIT_COUNT,
};

struct choice {
    uint64_t pc;
    uint8_t merits[MERIT_COUNT];
};

bool placed_code_open(struct placed_code *code, const struct graph *graph)
{
    *code = (struct placed_code){.graph = graph};
    if (!function_lines_open(&code->lines, graph->world->image, graph->parts.items[0].extent.start))
        return false;
    code->places = XNEWVEC(struct source_place, graph->nodes.count);
    for (uint32_t i = 0; i < graph->nodes.count; i++) {
        struct source_place *place = &code->places[i];

        *place = function_lines_place(&code->lines, graph->nodes.items[i].instruction.address);
        if (i == 0 || place->line.number != place[-1].line.number)
            VECTOR_PUSH(&code->runs, (struct line_run){place->line.number, i, i});
        VECTOR_LAST(&code->runs)->end_node++;
    }
    VECTOR_SORT_BY_KEY(&code->runs);
    return true;
}

void placed_code_free(struct placed_code *code)
{
    function_lines_free(&code->lines);
    free(code->places);
    VECTOR_FREE(&code->runs);
}

static enum inlining inlining_of(const struct source_place *place)
{
    if (!place->inlined)
        return NOT_INLINED;
    return strstr(place->inlined, "await_") ? IN_INLINED_AWAITER : IN_OTHER_INLINED_CODE;
}

/* Whether the instruction after this one would be symbolized alike. */
static bool next_is_alike(const struct placed_code *code, uint32_t number)
{
    const struct node *node = &code->graph->nodes.items[number];
    const struct source_place *place = &code->places[number];

    return number + 1 < code->graph->nodes.count && node[1].instruction.address == node_end(node) &&
           place[1].inlined == place->inlined && source_line_equal(place[1].line, place->line) &&
           function_lines_block_depth(&code->lines, node_end(node)) >=
               function_lines_block_depth(&code->lines, node->instruction.address);
}

/* Nothing runs from such a PC, so it may lie within an instruction, where PCs need no alignment. */
static struct choice choice_at(const struct placed_code *code, uint32_t number)
{
    const struct node *node = &code->graph->nodes.items[number];
    const struct source_place *place = &code->places[number];
    int depth = function_lines_block_depth(&code->lines, node->instruction.address);
    bool has_alike = next_is_alike(code, number);
    bool is_within =
        !has_alike && node->instruction.length > code->graph->world->machine->instruction_alignment;

    return (struct choice){
        .pc = is_within ? node_end(node) - 1 : node_end(node),
        .merits[MERIT_INLINING] = inlining_of(place),
        .merits[MERIT_BOTH_SIDES] = has_alike || is_within,
        .merits[MERIT_UNDISPUTED] = !place->is_disputed,
        .merits[MERIT_BLOCK_DEPTH] = MIN(depth, UINT8_MAX),
        .merits[MERIT_BOUNDARY] = !is_within,
    };
}

static bool is_better(const struct choice *choice, const struct choice *best)
{
    int order = memcmp(choice->merits, best->merits, MERIT_COUNT);

    return !best->pc || order > 0 || (order == 0 && choice->pc < best->pc);
}

uint64_t placed_code_pc(const struct placed_code *code, struct source_line line)
{
    const struct line_run *last = VECTOR_FLOOR(&code->runs, line.number);
    int budget = MAX_CHOICES;
    struct choice best = {0};

    for (size_t left = last ? last + 1 - code->runs.items : 0; left-- > 0 && budget > 0;) {
        const struct line_run *run = &code->runs.items[left];

        if (run->line != (uint64_t)line.number)
            break;
        for (uint32_t node = run->first_node; node < run->end_node && budget > 0; node++) {
            if (!source_line_equal(code->places[node].line, line))
                continue;

            struct choice choice = choice_at(code, node);

            if (is_better(&choice, &best))
                best = choice;
            budget--;
        }
    }
    return best.pc;
}
