/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Links the live frames into chains, each from a task that awaits no other, and groups them. */
#include "inspect/tasks/tasks.h"

#include <elf.h>
#include <libiberty/hashtab.h>
#include <libiberty/libiberty.h>

#include "inspect/frame-calls.h"
#include "libsframe-coro/formats/coro-table.h"

struct chain_builder {
    task_list tasks;
    struct thread_view view;
    htab_t groups;
    struct task_group next; /* the chain in hand */
};

static struct task *task_at(const task_list *tasks, uint64_t frame)
{
    struct task *task = VECTOR_FLOOR(tasks, frame);

    return task && task->frame == frame ? task : NULL;
}

/* The resume function of the coroutine whose body has this frame's PC, or 0. */
static uint64_t resume_function_of(const struct program *program,
                                   const struct sframe_coro_frame *frame)
{
    uint64_t address = frame_lookup_address(frame);
    const struct module *module = program_module_at(program, address);
    const struct coro_range *range;
    struct coro_table table;

    if (!module || !module_open_table(module, &table) ||
        !sfc_coro_find_state(&table, address - module->bias, &range))
        return 0;

    const struct coro_coroutine *coroutine = coro_table_coroutine(&table, range->coroutine);

    return coroutine ? module->bias + coro_table_address(&table, coroutine->resume) : 0;
}

/* Where a running coroutine's frame is not known, any frame of that function may be the one. */
static void doubt_possibly_running(struct chain_builder *builder, const struct trace *trace)
{
    struct program *program = builder->view.program;

    VECTOR_FOR_EACH (frame, &trace->frames) {
        if (frame->kind != SFRAME_CORO_KIND_COROUTINE || frame->coroutine)
            continue;

        uint64_t resume = resume_function_of(program, frame);

        VECTOR_FOR_EACH (task, &builder->tasks) {
            if (task->liveness == LIVENESS_CONFIRMED && task->resume == resume)
                task->liveness = LIVENESS_UNCONFIRMED;
        }
    }
}

static void mark_shown(task_list *tasks, const struct trace *trace)
{
    VECTOR_FOR_EACH (frame, &trace->frames) {
        struct task *task = task_at(tasks, frame->coroutine);

        if (task)
            task->is_shown = true;
    }
}

/* The nearest coroutine that awaits this one; objects and nodes may stand between them. */
static struct task *awaiter_of(struct chain_builder *builder, const struct task *task)
{
    struct sframe_coro_cursor cursor;
    struct sframe_coro_frame frame = {.size = sizeof frame};

    sframe_coro_start_task(&cursor, &builder->view.options, task->frame);
    while (sframe_coro_next(&cursor, &frame)) {
        if (frame.coroutine && frame.coroutine != task->frame)
            return task_at(&builder->tasks, frame.coroutine);
    }
    return NULL;
}

static void mark_awaiters(struct chain_builder *builder)
{
    VECTOR_FOR_EACH (task, &builder->tasks) {
        struct task *awaiter = task->liveness != LIVENESS_DEAD ? awaiter_of(builder, task) : NULL;

        if (awaiter)
            awaiter->is_awaiter = true;
    }
}

/* A task can outlive its awaiter, whose freed frame still looks like one. */
static void cut_at_dead_awaiter(const task_list *tasks, struct trace *trace)
{
    for (size_t i = 1; i < trace->frames.count; i++) {
        uint64_t frame = trace->frames.items[i].coroutine;
        const struct task *task = task_at(tasks, frame);

        if (frame && (!task || task->liveness == LIVENESS_DEAD)) {
            trace->frames.count = i;
            trace->end = SFRAME_CORO_END_FINISHED;
        }
    }
}

static hashval_t hash_group(const void *item)
{
    const struct task_group *group = item;
    hashval_t hash = 0;

    VECTOR_FOR_EACH (frame, &group->trace.frames)
        hash = iterative_hash_object(frame->pc, hash);
    return hash;
}

static int compare_chains(const struct task_group *left, const struct task_group *right)
{
    size_t count = left->trace.frames.count;
    int order = right->is_confirmed - left->is_confirmed;

    if (order == 0)
        order = (count < right->trace.frames.count) - (count > right->trace.frames.count);
    for (size_t i = 0; order == 0 && i < count; i++)
        order =
            vector_compare_keys(&left->trace.frames.items[i].pc, &right->trace.frames.items[i].pc);
    return order ? order : (int)left->trace.end - (int)right->trace.end;
}

static int is_same_group(const void *left, const void *right)
{
    return compare_chains(left, right) == 0;
}

static int compare_groups(const void *left_item, const void *right_item)
{
    const struct task_group *left = left_item;
    const struct task_group *right = right_item;

    if (left->coroutines.count != right->coroutines.count)
        return left->coroutines.count > right->coroutines.count ? -1 : 1;
    return compare_chains(left, right);
}

/* Whether a process may have changed the chain between its stop and the copying of its frames. */
static bool may_be_torn(const struct excerpt *excerpt, const struct trace *trace)
{
    VECTOR_FOR_EACH (frame, &trace->frames) {
        const struct excerpt_span *span = VECTOR_FLOOR(&excerpt->spans, frame->coroutine);

        if (frame->coroutine && span && span->is_changing)
            return true;
    }
    return false;
}

static void add_chain(struct chain_builder *builder, const struct task *task)
{
    struct task_group *next = &builder->next;
    const struct excerpt *excerpt = builder->view.program->excerpt;

    trace_task(&next->trace, &builder->view, task->frame);
    if (next->trace.frames.count == 0)
        return;
    /* A compiler spills the two pointers side by side too, but with no suspend index after them. */
    if (task->liveness == LIVENESS_UNCONFIRMED &&
        next->trace.frames.items[0].marks & SFRAME_CORO_MARK_NO_LINE)
        return;
    cut_at_dead_awaiter(&builder->tasks, &next->trace);
    mark_shown(&builder->tasks, &next->trace);
    next->is_confirmed =
        task->liveness == LIVENESS_CONFIRMED && !(excerpt && may_be_torn(excerpt, &next->trace));

    void **slot = htab_find_slot(builder->groups, next, INSERT);
    const struct trace trace = next->trace;

    if (!*slot) {
        *slot = xmemdup(next, sizeof *next, sizeof *next);
        *next = (struct task_group){0};
    }

    struct task_group *group = *slot;

    VECTOR_PUSH(&group->coroutines, task->frame);
    VECTOR_FOR_EACH (frame, &trace.frames)
        VECTOR_PUSH(&group->chains, frame->coroutine);
}

static int move_to_snapshot(void **slot, void *context)
{
    struct snapshot *snapshot = context;

    VECTOR_PUSH(&snapshot->tasks, *(struct task_group *)*slot);
    return true;
}

static void add_chains(struct chain_builder *builder)
{
    VECTOR_FOR_EACH (task, &builder->tasks) {
        if (task->liveness != LIVENESS_DEAD && !task->is_shown && !task->is_awaiter)
            add_chain(builder, task);
    }
    /* Tasks that await each other in a ring have no innermost. */
    VECTOR_FOR_EACH (task, &builder->tasks) {
        if (task->liveness != LIVENESS_DEAD && !task->is_shown)
            add_chain(builder, task);
    }
}

struct frame_search {
    struct frame_finder finder;
    task_list found;
};

static void search_words(void *context, struct words words)
{
    struct frame_search *search = context;

    frame_finder_search(&search->finder, words, &search->found);
}

static task_list scan_for_frames(const struct snapshot *snapshot)
{
    struct frame_search search = {.finder = frame_finder_open(snapshot->program)};

    if (!search.finder.has_table)
        program_warn(
            snapshot->program,
            "neither the program nor a library has a .sframe_coro table, so no task can be "
            "found; build with $(sframe-coro flags)");
    if (search.finder.coroutines.count > 0)
        scan_live_memory(snapshot, search_words, &search);
    frame_finder_close(&search.finder);
    return search.found;
}

void find_tasks(struct snapshot *snapshot)
{
    if (snapshot->program->machine->word_size != sizeof(uint64_t)) {
        program_warn(snapshot->program, "tasks cannot be found in a 32-bit program");
        return;
    }

    struct chain_builder builder = {
        .tasks = scan_for_frames(snapshot),
        .groups = htab_create(0, hash_group, is_same_group, free),
    };

    thread_view_init(&builder.view, snapshot->program, 0);
    judge_liveness(snapshot, &builder.tasks);
    VECTOR_FOR_EACH (traced, &snapshot->threads) {
        mark_shown(&builder.tasks, &traced->trace);
        doubt_possibly_running(&builder, &traced->trace);
    }
    VECTOR_FOR_EACH (fiber, &snapshot->fibers)
        mark_shown(&builder.tasks, &fiber->trace);
    mark_awaiters(&builder);
    add_chains(&builder);

    htab_traverse(builder.groups, move_to_snapshot, snapshot);
    VECTOR_SORT(&snapshot->tasks, compare_groups);
    htab_delete(builder.groups);
    VECTOR_FREE(&builder.next.trace.frames);
    VECTOR_FREE(&builder.tasks);
}
