/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A frame at the start of a block that is in use is alive, even if it has leaked; one in a free
 * block is dead. Any other may be in a pool, or be what a block's last owner left in it. It is
 * kept, unconfirmed, if it can be reached from outside the frames that are in doubt.
 *
 * A frame that clang elided into a live one is kept too, and is confirmed by a pointer from
 * outside.
 */
#include <sys/param.h>

#include "inspect/heap/blocks.h"
#include "inspect/heap/references.h"
#include "inspect/tasks/tasks.h"

/* A frame's size is not known. A wait list may point this far into one, at its awaiter object. */
enum {
    FRAME_REACH = 1024,
    /* A pointer to the end of a buffer may fall this far short of the end of its block. */
    BLOCK_SLACK = 16,
};

struct reachability {
    task_list *tasks;
    block_queries blocks; /* one for each task */
    range_list doubtful;
    reference_list references;
    VECTOR(size_t) pending; /* reached, with their own references still to follow */
};

static struct task *task_of(const struct reachability *search, size_t target)
{
    return VECTOR_FLOOR(search->tasks, search->doubtful.items[target].start);
}

/* The block of the live frame that a task was elided into, or NULL. */
static const struct address_range *host_of(const struct reachability *search,
                                           const struct task *task)
{
    const struct block_query *query = &search->blocks.items[task - search->tasks->items];
    const struct task *host = VECTOR_FLOOR(search->tasks, query->block.start);

    if (task->is_elided && query->state == BLOCK_USED && host && host->frame == query->block.start)
        return &query->block;
    return NULL;
}

static void reach(struct reachability *search, size_t target)
{
    struct task *task = task_of(search, target);

    if (task->liveness == LIVENESS_DEAD) {
        task->liveness = LIVENESS_UNCONFIRMED;
        VECTOR_PUSH(&search->pending, target);
    }
}

static void reach_from_root(struct reachability *search, const struct reference *reference)
{
    struct task *task = task_of(search, reference->target);
    const struct address_range *host = host_of(search, task);

    reach(search, reference->target);
    if (host && (reference->from < host->start || reference->from >= host->end))
        task->liveness = LIVENESS_CONFIRMED;
}

static void follow_from(struct reachability *search, struct address_range frame)
{
    const struct reference *reference = VECTOR_FLOOR(&search->references, frame.end - 1);

    for (size_t left = reference ? reference - search->references.items + 1 : 0;
         left > 0 && search->references.items[left - 1].from >= frame.start; left--)
        reach(search, search->references.items[left - 1].target);
}

static void keep_reachable(const struct snapshot *snapshot, struct reachability *search)
{
    search->references = find_references(snapshot, &search->doubtful);
    VECTOR_FOR_EACH (reference, &search->references) {
        const struct address_range *holder = VECTOR_FLOOR(&search->doubtful, reference->from);

        if (!holder || reference->from >= holder->end)
            reach_from_root(search, reference);
    }
    for (size_t target = 0; target < search->doubtful.count; target++) {
        if (host_of(search, task_of(search, target)))
            reach(search, target);
    }
    while (search->pending.count > 0)
        follow_from(search, search->doubtful.items[search->pending.items[--search->pending.count]]);
    VECTOR_FREE(&search->references);
    VECTOR_FREE(&search->pending);
}

void judge_liveness(const struct snapshot *snapshot, task_list *tasks)
{
    struct reachability search = {.tasks = tasks};
    struct heap heap = {.program = snapshot->program};

    VECTOR_FOR_EACH (task, tasks)
        VECTOR_PUSH(&search.blocks, (struct block_query){.address = task->frame});
    heap_classify_starts(&heap, &search.blocks);
    heap_forget(&heap);
    classify_glibc(snapshot->program, &search.blocks);
    for (size_t i = 0; i < search.blocks.count; i++) {
        const struct block_query *query = &search.blocks.items[i];
        struct address_range frame = {query->address, query->address + FRAME_REACH};

        if (i + 1 < search.blocks.count)
            frame.end = MIN(frame.end, query[1].address);
        if (query->state == BLOCK_USED)
            frame.end = MIN(frame.end, MAX(frame.start + 1, query->block.end - BLOCK_SLACK));
        if (query->state == BLOCK_USED && query->block.start == query->address)
            tasks->items[i].liveness = LIVENESS_CONFIRMED;
        else if (query->state != BLOCK_FREE)
            VECTOR_PUSH(&search.doubtful, frame);
    }
    keep_reachable(snapshot, &search);
    VECTOR_FREE(&search.doubtful);
    VECTOR_FREE(&search.blocks);
}
