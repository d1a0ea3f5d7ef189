/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Traces the threads, and then searches memory for what is parked. */
#include "inspect/snapshot.h"

#include "inspect/fibers/fibers.h"
#include "inspect/registers.h"
#include "inspect/tasks/tasks.h"

enum {
    /* A leaf function may keep this much below the stack pointer. */
    RED_ZONE = 128,
    /* glibc puts a thread's descriptor at the top of its stack, under any static TLS. */
    DESCRIPTOR_REACH = 64 * 1024,
};

const struct mapping *thread_own_stack(const struct program *program, const struct thread *thread)
{
    if (thread->id == program->pid)
        return program_mapping_at(program, program->random_bytes);

    const struct mapping *stack = program_mapping_at(program, thread->thread_pointer);

    return stack && stack->end - thread->thread_pointer <= DESCRIPTOR_REACH ? stack : NULL;
}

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
    uint64_t sp = traced->thread->registers.value[machine_stack_pointer(program->machine)];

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

static void check_file_at(struct program *program, uint64_t address)
{
    const struct module *module = program_module_at(program, address);

    if (module && module->file->problem)
        program_warn(program, "%s; give the right file as EXE, or its root as --sysroot",
                     module->file->problem);
    else if (module && module->file->mismatch)
        program_warn(program, "%s; %s is used instead", module->file->mismatch, module->file->path);
}

static void check_files_of(struct program *program, const struct trace *trace)
{
    VECTOR_FOR_EACH (frame, &trace->frames)
        check_file_at(program, frame_lookup_address(frame));
}

/* Without a module's table its tasks are not found, so no trace shows that they are missing. */
static void check_files_for_tasks(const struct snapshot *snapshot)
{
    VECTOR_FOR_EACH (module, &snapshot->program->modules) {
        if (module_may_have_lost_table(module))
            check_file_at(snapshot->program, module->start);
    }
    VECTOR_FOR_EACH (group, &snapshot->tasks)
        check_files_of(snapshot->program, &group->trace);
}

void snapshot_check_files(const struct snapshot *snapshot)
{
    if (!program_module_at(snapshot->program, snapshot->program->entry))
        program_warn(snapshot->program, "the executable is unknown, or does not fit the program's "
                                        "memory; give the right file as EXE");
    check_file_at(snapshot->program, snapshot->program->entry);
    VECTOR_FOR_EACH (traced, &snapshot->threads)
        check_files_of(snapshot->program, &traced->trace);
    VECTOR_FOR_EACH (fiber, &snapshot->fibers)
        check_files_of(snapshot->program, &fiber->trace);
    if (snapshot->parts & SNAPSHOT_TASKS)
        check_files_for_tasks(snapshot);
}

void snapshot_free(struct snapshot *snapshot)
{
    VECTOR_FOR_EACH (traced, &snapshot->threads)
        VECTOR_FREE(&traced->trace.frames);
    VECTOR_FOR_EACH (fiber, &snapshot->fibers)
        VECTOR_FREE(&fiber->trace.frames);
    VECTOR_FOR_EACH (group, &snapshot->tasks) {
        VECTOR_FREE(&group->trace.frames);
        VECTOR_FREE(&group->coroutines);
    }
    VECTOR_FREE(&snapshot->threads);
    VECTOR_FREE(&snapshot->fibers);
    VECTOR_FREE(&snapshot->tasks);
    VECTOR_FREE(&snapshot->dead_stacks);
}
