/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Traces the threads, and then searches memory for what is parked. A process is searched twice:
 * while it runs, to learn which bytes matter, and then in a copy of those that is made while it is
 * stopped. If time runs out, the rest is copied just after. What is then the same as just before
 * the stop was so during it too.
 */
#include "inspect/capture.h"

#include "inspect/core.h"
#include "inspect/fibers/fibers.h"
#include "inspect/process.h"
#include "inspect/survey.h"
#include "inspect/tasks/tasks.h"
#include "support/clock.h"

#define LONGEST_COPY_NS (40 * NS_PER_MS)
/* To tell which pages of so much are in use takes a few milliseconds. */
#define QUICK_MAPPED_BYTES (UINT64_C(2) << 30)

enum {
    /* A leaf function may keep this much below the stack pointer. */
    RED_ZONE = 128,
    /* So much takes a few milliseconds to copy. A process that has no more is copied whole. */
    QUICK_BYTES = 16 << 20,
};

/* Without a guard page below it, a stack may share its mapping with anything. */
static bool is_only_stack(const struct program *program, const struct thread *thread,
                          const struct mapping *stack)
{
    const struct mapping *below = program_mapping_at(program, stack->start - 1);

    return thread->id == program->pid || (below && !below->is_writable && !below->path);
}

static void note_dead_stack(struct snapshot *snapshot, const struct thread_stack *traced)
{
    const struct program *program = snapshot->program;
    const struct mapping *stack = thread_own_stack(program, traced->thread);
    uint64_t sp = traced->thread->registers.value[program->machine->stack_pointer];

    /* A fiber's stack can be an array in a frame of the thread's own, with live frames below. */
    if (traced->trace.is_on_fiber || traced->trace.end != SFRAME_CORO_END_COMPLETE)
        return;
    if (stack && is_only_stack(program, traced->thread, stack) && sp > stack->start + RED_ZONE &&
        sp < stack->end)
        VECTOR_PUSH(&snapshot->dead_stacks, (struct address_range){stack->start, sp - RED_ZONE});
}

static void trace_threads(struct snapshot *snapshot)
{
    struct program *program = snapshot->program;

    VECTOR_FOR_EACH (thread, &program->threads) {
        struct thread_stack traced = {.thread = thread};
        struct thread_view view;

        thread_view_init(&view, program, thread->thread_pointer);
        trace_registers(&traced.trace, &view, &thread->registers);
        end_trace_at_fiber_start(program, &traced.trace);
        note_dead_stack(snapshot, &traced);
        VECTOR_PUSH(&snapshot->threads, traced);
    }
    VECTOR_SORT_BY_KEY(&snapshot->dead_stacks);
}

static void find_parked(struct snapshot *snapshot)
{
    /* Tasks need the fibers too: a coroutine that runs on a parked one is not suspended. */
    if (snapshot->parts)
        find_fibers(snapshot);
    if (snapshot->parts & SNAPSHOT_TASKS)
        find_tasks(snapshot);
    if (snapshot->read_arguments)
        snapshot->read_arguments(snapshot);
}

void snapshot_take(struct snapshot *snapshot)
{
    trace_threads(snapshot);
    find_parked(snapshot);
}

struct stopped_reading {
    struct snapshot *snapshot;
    bool copies_everything;
    uint64_t random_bytes; /* the process's when it was surveyed; exec moves them */
    struct excerpt excerpt;
};

static void read_stopped(void *context)
{
    struct stopped_reading *reading = context;
    struct program *process = reading->snapshot->program;

    trace_threads(reading->snapshot);
    if (reading->copies_everything ||
        (reading->snapshot->parts && process->random_bytes != reading->random_bytes)) {
        survey_everything(process, &reading->excerpt);
        process_copy_excerpt(process, &reading->excerpt);
    } else {
        process_copy_spans(process, &reading->excerpt, clock_ns(CLOCK_MONOTONIC) + LONGEST_COPY_NS);
    }
}

/* Afterwards, the spans that count as changing are those whose state during the stop is unknown. */
static void finish_copy(struct program *process, struct excerpt *excerpt)
{
    VECTOR(struct excerpt_span *) in_time = {0};

    VECTOR_FOR_EACH (span, &excerpt->spans) {
        if (span->is_current)
            VECTOR_PUSH(&in_time, span);
    }
    process_copy_spans(process, excerpt, UINT64_MAX);
    excerpt_note_changes(excerpt);
    VECTOR_FOR_EACH (span, &in_time)
        (*span)->is_changing = false;
    VECTOR_FREE(&in_time);
}

static bool is_small(const struct program *process)
{
    uint64_t mapped = 0;

    VECTOR_FOR_EACH (mapping, &process->mappings)
        mapped += mapping->is_writable ? mapping->end - mapping->start : 0;
    return mapped <= QUICK_MAPPED_BYTES && process_memory_size(process) <= QUICK_BYTES;
}

static bool capture_process(struct snapshot *snapshot, struct problem *problem)
{
    struct program *process = snapshot->program;
    struct stopped_reading reading = {
        .snapshot = snapshot,
        .copies_everything = snapshot->parts && is_small(process),
        .random_bytes = process->random_bytes,
    };

    if (snapshot->parts && !reading.copies_everything) {
        struct snapshot trial = {.program = process,
                                 .parts = snapshot->parts,
                                 .read_arguments = snapshot->read_arguments};

        process_list_running_threads(process);
        survey_by_search(&trial, find_parked, QUICK_BYTES / 2, &reading.excerpt);
        snapshot_free(&trial);
        excerpt_outdate(&reading.excerpt);
    }

    bool was_stopped = process_while_stopped(process, read_stopped, &reading, problem);

    if (was_stopped) {
        finish_copy(process, &reading.excerpt);
        process->excerpt = &reading.excerpt;
        find_parked(snapshot);
        process->excerpt = NULL;
    }
    excerpt_free(&reading.excerpt);
    return was_stopped;
}

bool capture(const struct capture_source *source, struct symbolizer *symbolizer,
             struct snapshot *snapshot, struct problem *problem)
{
    if (source->pid) {
        snapshot->program = process_open(source->pid, source->sysroot, symbolizer, problem);
        return snapshot->program && capture_process(snapshot, problem);
    }
    snapshot->program =
        core_open(source->core, source->executable, source->sysroot, symbolizer, problem);
    if (snapshot->program)
        snapshot_take(snapshot);
    return snapshot->program != NULL;
}
