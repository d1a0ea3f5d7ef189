/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A snapshot for people: a heading for each stack, a line for each call, a blank line between. */
#include "inspect/report/report.h"

#include <inttypes.h>
#include <string.h>

#include "hooks/markup/wording.h"
#include "inspect/report/frame-text.h"
#include "inspect/symbols/awaited.h"

static void print_loss(FILE *out, const char *what, uint32_t end)
{
    if (sframe_coro_end_is_loss(end))
        fprintf(out, "%s%s)\n", what, loss_reason(end));
}

static void print_trace(FILE *out, const struct program *program, const struct trace *trace)
{
    unsigned number = 0;

    VECTOR_FOR_EACH (frame, &trace->frames) {
        struct located_frame located = locate_frame(program, frame);

        number += print_frame(out, number, &located, "\n");
        fputc('\n', out);
        if (frame->splice_end != trace->end)
            print_loss(out, SPLICE_LOSS, frame->splice_end);
    }
    print_loss(out, TRACE_LOSS, trace->end);
}

static void print_thread_heading(FILE *out, const struct thread *thread)
{
    const char *signal = thread->signal ? sigabbrev_np(thread->signal) : NULL;

    fprintf(out, "Thread %d", thread->id);
    if (thread->name[0]) {
        print_text(out, " \"", thread->name);
        fputc('"', out);
    }
    if (signal)
        fprintf(out, ", SIG%s", signal);
    fputs(":\n", out);
}

static void print_fibers(FILE *out, const struct snapshot *snapshot)
{
    VECTOR_FOR_EACH (fiber, &snapshot->fibers) {
        fprintf(out, "\nFiber %td, %s at %#" PRIx64, fiber - snapshot->fibers.items + 1,
                fiber->context_type, fiber->context);
        if (fiber->home_thread)
            fprintf(out, ", the own stack of thread %d", fiber->home_thread);
        fputs(fiber->is_confirmed ? ":\n" : " [unconfirmed]:\n", out);
        print_trace(out, snapshot->program, &fiber->trace);
    }
    if (snapshot->fibers.count == 0)
        fputs("\nNo parked fibers.\n", out);
}

static void print_awaited(FILE *out, const char *operation)
{
    if (!operation)
        return;
    if (strcmp(operation, AWAITS_START) == 0)
        fputs("    has not started", out);
    else
        print_text(out, "    waits for ", operation);
    fputc('\n', out);
}

static void print_tasks(FILE *out, const struct snapshot *snapshot)
{
    VECTOR_FOR_EACH (group, &snapshot->tasks) {
        size_t count = group->coroutines.count;

        fprintf(out, "\n%zu %s at %#" PRIx64 "%s:\n", count,
                count == 1 ? "task," : "tasks, the first", group->coroutines.items[0],
                group->is_confirmed ? "" : " [unconfirmed]");
        print_awaited(out, trace_awaited_operation(snapshot->program, &group->trace));
        print_trace(out, snapshot->program, &group->trace);
    }
    if (snapshot->tasks.count == 0)
        fputs("\nNo suspended tasks.\n", out);
}

void report_text(FILE *out, const struct snapshot *snapshot)
{
    VECTOR_FOR_EACH (traced, &snapshot->threads) {
        if (traced != snapshot->threads.items)
            fputc('\n', out);
        print_thread_heading(out, traced->thread);
        print_trace(out, snapshot->program, &traced->trace);
    }
    if (snapshot->parts & SNAPSHOT_FIBERS)
        print_fibers(out, snapshot);
    if (snapshot->parts & SNAPSHOT_TASKS)
        print_tasks(out, snapshot);
}
