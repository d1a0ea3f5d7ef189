/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/snapshot.h"

#include "inspect/frame-calls.h"

enum {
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

static void check_file_at(struct program *program, uint64_t address)
{
    const struct module *module = program_module_at(program, address);

    if (module && module->file->problem)
        program_warn(program, "%s; give the right file as EXE, or its root as --sysroot",
                     module->file->problem);
    else if (module && module->file->caveat)
        program_warn(program, "%s", module->file->caveat);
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

const struct arguments *snapshot_arguments(const struct snapshot *snapshot, uint64_t coroutine)
{
    return interned_find_record(&snapshot->arguments, &coroutine, sizeof coroutine);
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
        VECTOR_FREE(&group->chains);
    }
    VECTOR_FREE(&snapshot->threads);
    VECTOR_FREE(&snapshot->fibers);
    VECTOR_FREE(&snapshot->tasks);
    VECTOR_FREE(&snapshot->dead_stacks);
    interned_free(&snapshot->arguments);
}
