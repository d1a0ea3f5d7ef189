/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A snapshot for people: a heading for each stack, a line for each call, a blank line between. */
#include "inspect/report/report.h"

#include <inttypes.h>
#include <string.h>

#include "hooks/markup/wording.h"
#include "inspect/report/frame-text.h"
#include "inspect/report/like-stacks.h"
#include "inspect/report/task-text.h"

/* `chains` has the coroutines of `count` traces that are like this one. */
static void print_trace(FILE *out, const struct snapshot *snapshot, const struct trace *trace,
                        const uint64_t *chains, size_t count)
{
    unsigned number = 0;

    VECTOR_FOR_EACH (frame, &trace->frames) {
        struct located_frame located = locate_frame(snapshot->program, frame);

        number += print_frame(out, number, &located, "\n");
        fputc('\n', out);
        print_arguments(out, snapshot, "        ",
                        (struct like_coroutines){chains++, count, trace->frames.count});
        if (frame->splice_end != trace->end)
            print_loss(out, SPLICE_LOSS, frame->splice_end);
    }
    print_loss(out, TRACE_LOSS, trace->end);
}

/* Threads 11 12 "worker", 13 "timer" (3 with this stack): */
static void print_thread_heading(FILE *out, const struct snapshot *snapshot,
                                 const struct stack_group *group)
{
    const struct thread_stack *threads = snapshot->threads.items;
    int signal = threads[group->members.items[0]].thread->signal;

    fputs(group->members.count == 1 ? "Thread" : "Threads", out);
    VECTOR_FOR_EACH (member, &group->members) {
        const struct thread *thread = threads[*member].thread;
        bool is_last = member == VECTOR_LAST(&group->members);

        fprintf(out, " %d", thread->id);
        if (!is_last && strcmp(thread->name, threads[member[1]].thread->name) == 0)
            continue;
        if (thread->name[0]) {
            print_text(out, " \"", thread->name);
            fputc('"', out);
        }
        fputs(is_last ? "" : ",", out);
    }
    if (signal && sigabbrev_np(signal))
        fprintf(out, ", SIG%s", sigabbrev_np(signal));
}

static void print_fiber_heading(FILE *out, const struct snapshot *snapshot,
                                const struct stack_group *group)
{
    const struct fiber *first = &snapshot->fibers.items[group->members.items[0]];

    fputs(group->members.count == 1 ? "\nFiber" : "\nFibers", out);
    VECTOR_FOR_EACH (member, &group->members)
        fprintf(out, " %zu", *member + 1);
    if (group->members.count == 1)
        fprintf(out, ", %s at %#" PRIx64, first->context_type, first->context);
    if (first->home_thread)
        fprintf(out, ", the own stack of thread %d", first->home_thread);
    if (!first->is_confirmed)
        fputs(" [unconfirmed]", out);
}

static void print_group(FILE *out, const struct snapshot *snapshot, const struct stack_group *group)
{
    if (group->members.count > 1)
        fprintf(out, " (%zu with this stack)", group->members.count);
    fputs(":\n", out);
    print_trace(out, snapshot, group->trace, group->chains.items, group->members.count);
}

static void print_threads(FILE *out, const struct snapshot *snapshot)
{
    stack_groups groups = group_threads(snapshot);

    VECTOR_FOR_EACH (group, &groups) {
        if (group != groups.items)
            fputc('\n', out);
        print_thread_heading(out, snapshot, group);
        print_group(out, snapshot, group);
    }
    stack_groups_free(&groups);
}

static void print_fibers(FILE *out, const struct snapshot *snapshot)
{
    stack_groups groups = group_fibers(snapshot, snapshot->parts & SNAPSHOT_TREE);

    VECTOR_FOR_EACH (group, &groups) {
        print_fiber_heading(out, snapshot, group);
        print_group(out, snapshot, group);
    }
    if (groups.count == 0)
        fputs("\nNo parked fibers.\n", out);
    stack_groups_free(&groups);
}

static void print_tasks(FILE *out, const struct snapshot *snapshot)
{
    VECTOR_FOR_EACH (group, &snapshot->tasks) {
        const char *awaited = trace_awaited_operation(snapshot->program, &group->trace);

        print_task_count(out, group->coroutines.count, group->coroutines.items[0]);
        fputs(group->is_confirmed ? ":\n" : " [unconfirmed]:\n", out);
        if (awaited) {
            print_awaited(out, "    ", awaited);
            fputc('\n', out);
        }
        print_trace(out, snapshot, &group->trace, group->chains.items, group->coroutines.count);
    }
}

static bool has_anchor(const struct trace *trace)
{
    VECTOR_FOR_EACH (frame, &trace->frames) {
        if (frame->marks & SFRAME_CORO_MARK_ANCHOR)
            return true;
    }
    return false;
}

/* For those marks that were printed, and do not explain themselves. */
static void print_legend(FILE *out, const struct snapshot *snapshot)
{
    bool shows_anchor = false;
    bool shows_doubt = false;

    VECTOR_FOR_EACH (traced, &snapshot->threads)
        shows_anchor |= has_anchor(&traced->trace);
    VECTOR_FOR_EACH (fiber, &snapshot->fibers) {
        shows_anchor |= snapshot->parts & SNAPSHOT_FIBERS && has_anchor(&fiber->trace);
        shows_doubt |= snapshot->parts & SNAPSHOT_FIBERS && !fiber->is_confirmed;
    }
    VECTOR_FOR_EACH (group, &snapshot->tasks)
        shows_doubt |= !group->is_confirmed;
    if (shows_anchor || shows_doubt)
        fputc('\n', out);
    if (shows_anchor)
        fputs("[anchor] marks the function that resumed a chain, such as an event loop.\n", out);
    if (shows_doubt)
        fputs("[unconfirmed] marks what looks suspended, but may have ended or be running.\n", out);
}

void report_text(FILE *out, const struct snapshot *snapshot)
{
    print_threads(out, snapshot);
    if (snapshot->parts & SNAPSHOT_FIBERS)
        print_fibers(out, snapshot);
    if (snapshot->parts & SNAPSHOT_TREE)
        print_task_tree(out, snapshot);
    else
        print_tasks(out, snapshot);
    if (snapshot->parts & SNAPSHOT_TASKS && snapshot->tasks.count == 0)
        fputs("\nNo suspended tasks.\n", out);
    print_legend(out, snapshot);
}
