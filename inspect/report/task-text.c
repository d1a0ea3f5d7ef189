/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/report/task-text.h"

#include <inttypes.h>
#include <libiberty/libiberty.h>
#include <string.h>

#include "hooks/markup/wording.h"
#include "inspect/report/frame-text.h"
#include "inspect/symbols/awaited.h"
#include "inspect/tasks/tree.h"

#define LAST_BRANCH "`- "
#define OTHER_BRANCH "|- "

enum {
    MOST_ARGUMENT_LINES = 10,
    LEVEL_WIDTH = sizeof LAST_BRANCH - 1,
    /* Below this, a line has its depth in place of more indentation. */
    DEEPEST_INDENT = 32,
};

void print_task_count(FILE *out, size_t count, uint64_t first)
{
    fprintf(out, "\n%zu %s", count, count == 1 ? "task" : "tasks");
    if (first)
        fprintf(out, ", %s %#" PRIx64, count == 1 ? "at" : "the first at", first);
}

void print_awaited(FILE *out, const char *before, const char *operation)
{
    fputs(before, out);
    if (strcmp(operation, AWAITS_START) == 0)
        fputs("has not started", out);
    else
        print_text(out, "waits for ", operation);
}

void print_loss(FILE *out, const char *what, uint32_t end)
{
    if (sframe_coro_end_is_loss(end))
        fprintf(out, "%s%s)\n", what, loss_reason(end));
}

void print_arguments(FILE *out, const struct snapshot *snapshot, const char *indent,
                     struct like_coroutines coroutines)
{
    struct interned lists = {0};
    size_t counts[MOST_ARGUMENT_LINES + 1] = {0}; /* the last is for all the rest */

    for (size_t i = 0; snapshot->read_arguments && i < coroutines.count; i++) {
        const struct arguments *arguments =
            snapshot_arguments(snapshot, coroutines.items[i * coroutines.stride]);

        if (!arguments || !arguments->text)
            continue;

        size_t position = interned_index(&lists, arguments->text, strlen(arguments->text) + 1);

        counts[position < MOST_ARGUMENT_LINES ? position : MOST_ARGUMENT_LINES]++;
    }
    for (size_t i = 0; i < MOST_ARGUMENT_LINES && counts[i] > 0; i++) {
        print_text(out, indent, interned_at(&lists, i, NULL));
        if (counts[i] > 1)
            fprintf(out, " (%zu times)", counts[i]);
        fputc('\n', out);
    }
    if (counts[MOST_ARGUMENT_LINES] > 0)
        fprintf(out, "%sand %zu more, which --json lists\n", indent, counts[MOST_ARGUMENT_LINES]);
    interned_free(&lists);
}

static void print_branch(FILE *out, const struct program *program, const struct branch *branch)
{
    const struct task_state *state = &branch->state;
    struct located_frame located = locate_frame(program, branch->frame);
    struct source_calls calls = frame_calls(located);

    if (branch->depth > DEEPEST_INDENT)
        fprintf(out, "[depth %zu] ", branch->depth);
    if (branch->depth > 0 && branch->count > 1)
        fprintf(out, "%zu x ", branch->count);
    print_place(out, &located, &calls.items[calls.count - 1]);
    if (state->awaited)
        print_awaited(out, ", ", state->awaited);
    if (state->thread)
        fprintf(out, ", runs on thread %d", state->thread);
    if (state->fiber)
        fprintf(out, ", is parked on fiber %" PRIu32, state->fiber);
    fputs(state->is_unconfirmed ? " [unconfirmed]\n" : "\n", out);
}

/* `rails` has the columns of the lines above, which say where a branch is yet to come. */
static void print_rails(FILE *out, char *rails, const struct branch *branch)
{
    size_t depth = branch->depth < DEEPEST_INDENT ? branch->depth : DEEPEST_INDENT;
    char *own = rails + (depth - 1) * LEVEL_WIDTH;

    memcpy(own, branch->is_last ? LAST_BRANCH : OTHER_BRANCH, LEVEL_WIDTH + 1);
    fputs(rails, out);
    memcpy(own, branch->is_last ? "   " : "|  ", LEVEL_WIDTH + 1);
}

void print_task_tree(FILE *out, const struct snapshot *snapshot)
{
    branch_list branches = task_tree(snapshot);
    char rails[DEEPEST_INDENT * LEVEL_WIDTH + 1];

    VECTOR_FOR_EACH (branch, &branches) {
        bool has_child = branch != VECTOR_LAST(&branches) && branch[1].depth > branch->depth;

        if (branch->depth == 0) {
            print_task_count(out, branch->count, branch->coroutines.items[0]);
            fputs(":\n", out);
            print_loss(out, SPLICE_LOSS, branch->state.end);
            rails[0] = '\0';
        } else {
            print_rails(out, rails, branch);
        }
        print_branch(out, snapshot->program, branch);

        char *indent = concat(rails, has_child ? "|   " : "    ", NULL);

        print_arguments(
            out, snapshot, indent,
            (struct like_coroutines){branch->coroutines.items, branch->coroutines.count, 1});
        free(indent);
    }
    task_tree_free(&branches);
}
