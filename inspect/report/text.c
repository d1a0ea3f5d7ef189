/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A snapshot for people: a heading for each stack, a line for each call, a blank line between. */
#include "inspect/report/report.h"

#include <elf.h>
#include <inttypes.h>
#include <libiberty/libiberty.h>
#include <string.h>

#include "binary/names.h"
#include "inspect/frame-calls.h"
#include "support/text.h"

static const char *const loss_reasons[] = {
    [SFRAME_CORO_END_LIMIT] = "there are too many frames",
    [SFRAME_CORO_END_BAD_ARGUMENT] = "the registers could not be read",
    [SFRAME_CORO_END_UNREADABLE] = "memory could not be read",
    [SFRAME_CORO_END_NO_RULE] = "nothing says how to find the caller",
    [SFRAME_CORO_END_BAD_STACK] = "the stack is damaged",
    [SFRAME_CORO_END_BAD_TABLE] = "a table is damaged; run sframe-coro verify",
    [SFRAME_CORO_END_NO_FRAME] = "the coroutine's frame is not known here",
    [SFRAME_CORO_END_NO_LINK] = "its link to its awaiter is not known; run sframe-coro verify",
    [SFRAME_CORO_END_UNKNOWN_TARGET] = "its link leads to nothing that a table describes",
    [SFRAME_CORO_END_FINISHED] = "its awaiter has finished or been destroyed",
    [SFRAME_CORO_END_CYCLE] = "its link leads back into the chain",
    [SFRAME_CORO_END_STALE_LINK] = "it has suspended, and may have been resumed since",
};

static void print_text(FILE *out, const char *before, const char *text)
{
    char *printable = text_make_printable(xstrdup(text));

    fprintf(out, "%s%s", before, printable);
    free(printable);
}

static void print_loss(FILE *out, const char *what, uint32_t end)
{
    if (sframe_coro_end_is_loss(end))
        fprintf(out, "    (%s: %s)\n", what,
                end < ARRAY_SIZE(loss_reasons) ? loss_reasons[end] : sframe_coro_end_name(end));
}

static void print_call(FILE *out, const struct program *program,
                       const struct sframe_coro_frame *frame, const struct source_call *call)
{
    const struct module *module = program_module_at(program, frame_lookup_address(frame));
    char *function = name_abbreviated(call->function ? call->function : "??");

    fprintf(out, "0x%0*" PRIx64, program->machine->word_size == 4 ? 8 : 12, frame->pc);
    print_text(out, " ", function);
    free(function);
    if (call->file) {
        print_text(out, " at ", call->file);
        if (call->line)
            fprintf(out, ":%d", call->line);
    } else if (module) {
        print_text(out, " in ", module->file->path);
        fprintf(out, "+%#" PRIx64, frame->pc - module->bias);
    }
}

static void print_marks(FILE *out, const struct sframe_coro_frame *frame)
{
    if (frame->kind != SFRAME_CORO_KIND_NATIVE)
        fprintf(out, " [%s]", sframe_coro_kind_name(frame->kind));
    if (frame->marks & SFRAME_CORO_MARK_ANCHOR)
        fputs(" [anchor]", out);
}

static void print_trace(FILE *out, const struct program *program, const struct trace *trace)
{
    unsigned number = 0;

    VECTOR_FOR_EACH (frame, &trace->frames) {
        struct source_calls calls = frame_calls(program, frame);

        for (size_t i = 0; i < calls.count; i++) {
            fprintf(out, "#%-2u ", number++);
            print_call(out, program, frame, &calls.items[i]);
            if (i + 1 < calls.count)
                fputs(" [inlined]", out);
            else
                print_marks(out, frame);
            fputc('\n', out);
        }
        if (frame->splice_end != trace->end)
            print_loss(out, "awaiters may be missing", frame->splice_end);
    }
    print_loss(out, "the trace ends early", trace->end);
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

static void print_tasks(FILE *out, const struct snapshot *snapshot)
{
    VECTOR_FOR_EACH (group, &snapshot->tasks) {
        size_t count = group->coroutines.count;

        fprintf(out, "\n%zu %s at %#" PRIx64 "%s:\n", count,
                count == 1 ? "task," : "tasks, the first", group->coroutines.items[0],
                group->is_confirmed ? "" : " [unconfirmed]");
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
