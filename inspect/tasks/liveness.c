/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A frame at the start of a block that is in use is alive, even if it has leaked; one in a free
 * block is dead. Any other may be in a pool, or be what a block's last owner left in it. It is
 * kept, unconfirmed, if it can be reached from outside the frames that are in doubt.
 */
#include <sys/param.h>

#include "inspect/heap/blocks.h"
#include "inspect/heap/references.h"
#include "inspect/tasks/tasks.h"

/* A frame's size is not known. A wait list may point this far into one, at its awaiter object. */
enum {
    FRAME_REACH = 1024
};

struct reachability {
    task_list *tasks;
    range_list doubtful;
    reference_list references;
    VECTOR(size_t) pending; /* reached, with their own references still to follow */
};

static void reach(struct reachability *search, size_t target)
{
    struct task *task = VECTOR_FLOOR(search->tasks, search->doubtful.items[target].start);

    if (task->liveness == LIVENESS_DEAD) {
        task->liveness = LIVENESS_UNCONFIRMED;
        VECTOR_PUSH(&search->pending, target);
    }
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
            reach(search, reference->target);
    }
    while (search->pending.count > 0)
        follow_from(search, search->doubtful.items[search->pending.items[--search->pending.count]]);
    VECTOR_FREE(&search->references);
    VECTOR_FREE(&search->pending);
}

void judge_liveness(const struct snapshot *snapshot, task_list *tasks)
{
    struct reachability search = {.tasks = tasks};
    block_queries queries = {0};

    VECTOR_FOR_EACH (task, tasks)
        VECTOR_PUSH(&queries, (struct block_query){.address = task->frame});
    heap_classify(snapshot->program, &queries);
    for (size_t i = 0; i < queries.count; i++) {
        const struct block_query *query = &queries.items[i];
        struct address_range frame = {query->address, query->address + FRAME_REACH};

        if (i + 1 < queries.count)
            frame.end = MIN(frame.end, query[1].address);
        if (query->state == BLOCK_USED)
            frame.end = MIN(frame.end, query->block.end);
        if (query->state == BLOCK_USED && query->block.start == query->address)
            tasks->items[i].liveness = LIVENESS_CONFIRMED;
        else if (query->state != BLOCK_FREE)
            VECTOR_PUSH(&search.doubtful, frame);
    }
    VECTOR_FREE(&queries);
    keep_reachable(snapshot, &search);
    VECTOR_FREE(&search.doubtful);
}
