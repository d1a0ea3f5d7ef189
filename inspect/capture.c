/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Traces the threads, and then searches memory for what is parked. */
#include "inspect/capture.h"

#include "inspect/core.h"
#include "inspect/fibers/fibers.h"
#include "inspect/process.h"
#include "inspect/tasks/tasks.h"

enum {
    /* A leaf function may keep this much below the stack pointer. */
    RED_ZONE = 128,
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

void snapshot_take(struct snapshot *snapshot)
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

    /* Tasks need the fibers too: a coroutine that runs on a parked one is not suspended. */
    if (snapshot->parts)
        find_fibers(snapshot);
    if (snapshot->parts & SNAPSHOT_TASKS)
        find_tasks(snapshot);
}

static void take_snapshot(void *snapshot)
{
    snapshot_take(snapshot);
}

bool capture(const struct capture_source *source, struct symbolizer *symbolizer,
             struct snapshot *snapshot, struct problem *problem)
{
    if (source->pid) {
        snapshot->program = process_open(source->pid, source->sysroot, symbolizer, problem);
        return snapshot->program &&
               process_while_stopped(snapshot->program, take_snapshot, snapshot, problem);
    }
    snapshot->program =
        core_open(source->core, source->executable, source->sysroot, symbolizer, problem);
    if (snapshot->program)
        snapshot_take(snapshot);
    return snapshot->program != NULL;
}
