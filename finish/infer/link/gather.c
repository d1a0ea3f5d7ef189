/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A coroutine is run from each of its resume points until it suspends or finishes. Nothing survives
 * a suspension but the frame, so each run starts at the body's entry, knowing only the index.
 */
#include "finish/infer/link/gather.h"

#include "finish/flow/path.h"
#include "finish/infer/link/route.h"
#include "finish/infer/link/waits.h"
#include "finish/infer/link/wakes.h"

/* Budgets, in instructions. */
enum {
    STEPS_FOR_OUTERMOST = 200000,
    STEPS_FOR_INLINED_RAMP = 200,
    STEPS_FOR_CALL = 4000,
    STEPS_FOR_SECOND_LOOK = 12000, /* for each call */
    CALLS_FOR_COROUTINE = 4,       /* so many may use up their steps, and two for each point */
};

#define INITIAL_WAIT ((struct wait){.chain_offset = NO_OFFSET, .is_seen = true, .is_initial = true})

static struct explorer explorer_for(struct world *world, const struct coroutine *coroutine,
                                    long steps_for_call)
{
    long calls = CALLS_FOR_COROUTINE + (coroutine ? 2 * (long)coroutine->points.count : 0);

    return (struct explorer){
        .world = world,
        .coroutine = coroutine,
        .steps_for_outermost = STEPS_FOR_OUTERMOST,
        .steps_for_call = steps_for_call,
        .steps_left = steps_for_call * calls,
    };
}

static struct cell frame_cell(int64_t offset, struct value value, uint16_t size)
{
    return (struct cell){{TERM_FRAME, offset}, value, size};
}

static struct path *start_at(struct explorer *explorer, uint64_t index, struct cell own_handle)
{
    const struct coroutine *coroutine = explorer->coroutine;
    const struct cell cells[] = {
        frame_cell(coroutine->index_offset, value_constant((int64_t)index), coroutine->index_size),
        frame_cell(WORD_SIZE, value_constant((int64_t)coroutine->destroy),
                   coroutine->destroy ? WORD_SIZE : 0),
        own_handle,
    };
    struct path path;

    path_enter(explorer, &path, coroutine->resume, STAGE_RUNNING);
    for (size_t i = 0; i < sizeof cells / sizeof *cells; i++) {
        if (cells[i].size > 0)
            state_store(&path.state, explorer->world, cells[i]);
    }
    return path_copy(&path);
}

/* GCC 12 starts by putting a handle to the frame in the frame, and passes that to await_suspend. */
static struct cell find_own_handle(struct world *world, const struct coroutine *coroutine)
{
    struct explorer explorer = explorer_for(world, coroutine, STEPS_FOR_CALL);
    struct cell own = {0};

    explorer.ends_at_suspension = true;

    struct path *start = start_at(&explorer, 0, own);

    explore(&explorer, &start, 1);
    VECTOR_FOR_EACH (event, &explorer.history.events) {
        if (own.size == 0 && event->kind == EVENT_STORE && event->left.term == TERM_FRAME &&
            value_equal(event->right, (struct value){TERM_FRAME, 0}))
            own = (struct cell){event->left, event->right, WORD_SIZE};
    }
    history_free(&explorer.history);
    return own;
}

static void run_body(struct explorer *explorer)
{
    const struct coroutine *coroutine = explorer->coroutine;
    VECTOR(struct path *) starts = {0};
    struct cell own_handle = {0};

    if (coroutine->compiler == COMPILER_GCC && coroutine->index_size > 0)
        own_handle = find_own_handle(explorer->world, coroutine);
    VECTOR_FOR_EACH (point, &coroutine->points)
        VECTOR_PUSH(&starts, start_at(explorer, point->index, own_handle));
    if (starts.count == 0)
        VECTOR_PUSH(&starts, start_at(explorer, 0, own_handle));
    explore(explorer, starts.items, starts.count);
    VECTOR_FREE(&starts);
}

static void read_waits(struct explorer *explorer, struct coroutine *coroutine, bool only_unseen)
{
    for (size_t i = 0; i < coroutine->points.count; i++) {
        struct wait *wait = &coroutine->evidence.waits.items[i];

        if (!only_unseen || !wait->is_seen)
            coroutine->points.items[i].awaited_at =
                wait_find(explorer->world, &explorer->history, coroutine->index_size > 0,
                          coroutine->points.items[i].index, wait);
        /* With no index, nothing shows that it was the suspension that ran out of steps. */
        if (coroutine->index_size == 0 && wait->is_seen)
            wait->escapes |= explorer->is_cut_short;
    }
}

/* A handle that is only in the frame, as a promise or a temporary may keep it, wakes nobody. */
static bool ramp_waits_for_nothing(struct explorer *explorer, const struct coroutine *coroutine)
{
    const struct wait *wait = coroutine->evidence.waits.items;

    if (!wait->is_seen || wait->enqueues || wait->escapes)
        return false;
    return wait->store_count == 0 || !wait_shares_frame(explorer->world, &explorer->history,
                                                        coroutine->points.items[0].index);
}

/* clang keeps in the ramp all that comes before the first suspension. */
static void run_ramp(struct world *world, struct coroutine *coroutine)
{
    struct explorer explorer = explorer_for(world, coroutine, STEPS_FOR_CALL);
    struct wait *first = coroutine->evidence.waits.items;
    bool starts_in_ramp = !first->is_seen;
    struct path path;

    path_enter_ramp(&explorer, &path, coroutine->ramp);
    explore_from(&explorer, &path);
    read_waits(&explorer, coroutine, true);
    if (starts_in_ramp && ramp_waits_for_nothing(&explorer, coroutine))
        *first = INITIAL_WAIT;
    history_free(&explorer.history);
}

/* A point that keeps its handle nowhere only yields: it wakes its awaiter, as the ending does. */
static bool yields(const struct wait *wait)
{
    return wait->is_seen && !wait->is_initial && wait->store_count == 0 && !wait->enqueues;
}

static void read_ending(struct explorer *explorer, struct coroutine *coroutine)
{
    struct evidence *evidence = &coroutine->evidence;

    evidence->ending.is_cut_short = explorer->is_cut_short;
    wakes_find(explorer->world, &explorer->history, STAGE_FINISHED, &evidence->ending);
    for (size_t i = 0; i < coroutine->points.count; i++) {
        if (yields(&evidence->waits.items[i]))
            wakes_find(explorer->world, &explorer->history, coroutine->points.items[i].index,
                       &evidence->ending);
    }
}

static bool has_final_wake(const struct ending *ending)
{
    VECTOR_FOR_EACH (wake, &ending->wakes) {
        if (wake->time == WAKE_FINAL)
            return true;
    }
    return false;
}

void gather_ending_again(struct world *world, struct coroutine *coroutine)
{
    struct explorer explorer = explorer_for(world, coroutine, STEPS_FOR_SECOND_LOOK);
    struct ending *ending = &coroutine->evidence.ending;

    explorer.entered_calls = &ending->last_calls;
    explorer.ends_at_suspension = true;
    VECTOR_FOR_EACH (wait, &coroutine->evidence.waits)
        explorer.ends_at_suspension &= !yields(wait);
    run_body(&explorer);

    struct ending first = *ending;

    *ending = (struct ending){0};
    read_ending(&explorer, coroutine);
    /* The run stops short if the final suspend was taken for a point, where the frame is lost. */
    if (ending->wakes.count == 0 && has_final_wake(&first)) {
        ending_free(ending);
        *ending = first;
    } else {
        ending_free(&first);
    }
    history_free(&explorer.history);
}

void gather_evidence(struct world *world, struct coroutine *coroutine)
{
    struct explorer explorer = explorer_for(world, coroutine, STEPS_FOR_CALL);
    struct evidence *evidence = &coroutine->evidence;

    for (size_t i = 0; i < coroutine->points.count; i++)
        VECTOR_PUSH(&evidence->waits, (struct wait){.chain_offset = NO_OFFSET});
    run_body(&explorer);
    read_waits(&explorer, coroutine, false);
    read_ending(&explorer, coroutine);
    history_free(&explorer.history);
    if (evidence->waits.count == 0)
        return;
    if (coroutine->compiler == COMPILER_CLANG && coroutine->ramp)
        run_ramp(world, coroutine);
    if (coroutine->compiler == COMPILER_GCC &&
        coroutine->points.items[0].index == GCC_INITIAL_SUSPEND)
        evidence->waits.items[0] = INITIAL_WAIT;
}

/* Only a coroutine that starts suspended gets to its first point with no call and no test. */
static bool suspends_at_once(const struct history *history)
{
    VECTOR_FOR_EACH (event, &history->events) {
        if (event->kind == EVENT_STAGE && event->stage == 0)
            return true;
        if (event->kind != EVENT_STAGE && event->kind != EVENT_STORE)
            break;
    }
    return false;
}

/* Nothing shows where the ramp ends and its host goes on, so this may see too much. */
void gather_inlined_ramp(struct world *world, struct coroutine *coroutine, uint64_t address)
{
    struct explorer explorer = explorer_for(world, coroutine, STEPS_FOR_CALL);
    struct path path;

    explorer.steps_for_outermost = STEPS_FOR_INLINED_RAMP;
    explorer.steps_left = STEPS_FOR_CALL;
    path_enter_ramp(&explorer, &path, address);
    explore_from(&explorer, &path);
    if (coroutine->index_size > 0 && suspends_at_once(&explorer.history))
        coroutine->evidence.waits.items[0] = INITIAL_WAIT;
    else
        wait_find(world, &explorer.history, coroutine->index_size > 0, 0,
                  coroutine->evidence.waits.items);
    history_free(&explorer.history);
}

struct ending gather_callback(struct world *world, uint64_t function, long *budget)
{
    struct explorer explorer = explorer_for(world, NULL, STEPS_FOR_CALL);
    struct ending ending = {0};
    struct path path;

    path_enter(&explorer, &path, function, STAGE_FINISHED);
    explore_from(&explorer, &path);
    wakes_find(world, &explorer.history, STAGE_FINISHED, &ending);
    history_free(&explorer.history);
    *budget -= explorer.next_site;
    return ending;
}
