/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/wait/audit.h"

#include <libiberty/hashtab.h>
#include <sys/param.h>

#include "inspect/tasks/tasks.h"

enum {
    COMPARED_BYTES = 256
};

/* Of the start of a frame, as far as the next one. */
static hashval_t hash_frame(struct program *process, const task_list *tasks,
                            const struct task *task)
{
    uint8_t bytes[COMPARED_BYTES];
    size_t size = MIN(sizeof bytes, PAGE_BYTES - task->frame % PAGE_BYTES);

    if (task != VECTOR_LAST(tasks))
        size = MIN(size, task[1].frame - task->frame);
    return program_read(process, task->frame, bytes, size) ? iterative_hash(bytes, size, 0) : 0;
}

/* The search can miss a pointer that moves, so a frame that changes meanwhile counts as alive. */
static void judge_while_running(struct program *process, task_list *tasks)
{
    VECTOR(hashval_t) before = {0};

    VECTOR_FOR_EACH (task, tasks)
        VECTOR_PUSH(&before, hash_frame(process, tasks, task));
    judge_liveness(&(struct snapshot){.program = process}, tasks);
    program_forget_memory(process);
    for (size_t i = 0; i < before.count; i++) {
        struct task *task = &tasks->items[i];

        if (task->liveness == LIVENESS_DEAD && hash_frame(process, tasks, task) != before.items[i])
            task->liveness = LIVENESS_UNCONFIRMED;
    }
    VECTOR_FREE(&before);
}

void audit_sightings(struct wait_target *target, const sighting_pointers *sightings)
{
    task_list tasks = {0};

    program_forget_memory(target->process);
    VECTOR_FOR_EACH (sighting, sightings) {
        struct task task;

        if (frame_finder_read(&target->finder, (*sighting)->frame, &task))
            VECTOR_PUSH(&tasks, task);
    }
    VECTOR_SORT_BY_KEY(&tasks);
    judge_while_running(target->process, &tasks);
    if (!target_is_there(target))
        tasks.count = 0;
    VECTOR_FOR_EACH (sighting, sightings) {
        const struct task *task = VECTOR_FLOOR(&tasks, (*sighting)->frame);

        if (task && task->frame == (*sighting)->frame) {
            (*sighting)->is_unreachable = task->liveness == LIVENESS_DEAD;
            target_release(target, *sighting);
        }
    }
    target->needs_audit = false;
    VECTOR_FREE(&tasks);
}
