/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A chain may change while it is read. So one is believed only if it reads the same twice: as at
 * the last look, or just before, or just after. To ask for one particular side would lose the
 * tasks that begin or end at about that time, which are mostly the short ones.
 */
#include "profile/wait/target.h"

#include <libiberty/libiberty.h>
#include <string.h>
#include <sys/param.h>

#include "inspect/process.h"
#include "support/clock.h"

/* A thread makes its allocator's cache some time after it has started. */
#define HEAP_LIFE_NS (500 * NS_PER_MS)
/* A frame that goes away sooner than this does no harm, even if it has ended. */
#define AUDITED_WAIT_NS (100 * NS_PER_MS)

/* Or 0, if the process has gone. */
static uint64_t cpu_time_of(const struct program *process)
{
    clockid_t clock;

    return clock_getcpuclockid(process->pid, &clock) == 0 ? clock_ns(clock) : 0;
}

struct wait_target target_open(struct program *process, struct tally *tally, uint64_t started_ns)
{
    return (struct wait_target){
        .tally = tally,
        .process = process,
        .random_bytes = process->random_bytes,
        .started_ns = started_ns,
        .end_ns = UINT64_MAX,
        .heap.program = process,
        .used_ns = cpu_time_of(process),
    };
}

void target_close(struct wait_target *target)
{
    frame_finder_close(&target->finder);
    heap_forget(&target->heap);
    program_close(target->process);
    VECTOR_FREE(&target->tasks);
    VECTOR_FREE(&target->trace.frames);
    VECTOR_FREE(&target->queries);
}

uint64_t target_now(const struct wait_target *target)
{
    return MIN(clock_ns(CLOCK_MONOTONIC), target->end_ns);
}

uint64_t target_time_since(const struct wait_target *target, uint64_t since_ns)
{
    uint64_t now = target_now(target);

    return now - MIN(now, MAX(since_ns, target->started_ns));
}

void target_charge(struct wait_target *target, struct sighting *sighting, uint64_t weight_ns)
{
    if (sighting->is_confirmed) {
        tally_add(target->tally, sighting->chain, (struct weight){weight_ns, sighting->companions},
                  true);
    } else {
        sighting->held_ns += weight_ns;
        target->needs_audit |= sighting->held_ns > AUDITED_WAIT_NS;
    }
}

void target_release(struct wait_target *target, struct sighting *sighting)
{
    if (sighting->is_unreachable)
        target->tally->recording->waits.unreachable_ns += sighting->held_ns;
    else if (sighting->held_ns > 0)
        tally_add(target->tally, sighting->chain,
                  (struct weight){sighting->held_ns, sighting->companions}, false);
    sighting->held_ns = 0;
}

void target_note_stack(struct wait_target *target, const struct trace *trace, bool is_confirmed,
                       stack_charges *charges)
{
    uint32_t chain = tally_chain(target->tally, target->process, target->program_name, trace);
    struct thread_view view;

    VECTOR_PUSH(charges, (struct stack_charge){chain, .is_confirmed = is_confirmed});
    thread_view_init(&view, target->process, 0);
    VECTOR_FOR_EACH (frame, &trace->frames) {
        if (frame->kind != SFRAME_CORO_KIND_COROUTINE || !frame->coroutine)
            continue;
        trace_task(&target->trace, &view, frame->coroutine);
        if (target->trace.frames.count == 0)
            continue;
        chain = tally_chain(target->tally, target->process, target->program_name, &target->trace);
        VECTOR_PUSH(charges, (struct stack_charge){chain, .is_taken_back = true});
    }
}

void target_charge_noted(struct wait_target *target, const stack_charges *charges,
                         uint64_t weight_ns)
{
    VECTOR_FOR_EACH (charge, charges) {
        if (charge->is_taken_back)
            tally_take_back(target->tally, charge->chain, (struct weight){.ns = weight_ns});
        else
            tally_add(target->tally, charge->chain, (struct weight){.ns = weight_ns},
                      charge->is_confirmed);
    }
}

void target_charge_stack(struct wait_target *target, const struct trace *trace, uint64_t weight_ns,
                         bool is_confirmed)
{
    stack_charges charges = {0};

    target_note_stack(target, trace, is_confirmed, &charges);
    target_charge_noted(target, &charges, weight_ns);
    VECTOR_FREE(&charges);
}

bool target_is_there(struct wait_target *target)
{
    uint64_t word;

    program_forget_memory(target->process);
    return program_read(target->process, target->random_bytes, &word, sizeof word);
}

static void count_cpu_time(struct wait_target *target)
{
    uint64_t used_ns = MAX(cpu_time_of(target->process), target->used_ns);

    if (target->finder.coroutines.count > 0)
        target->tally->recording->used_ns += used_ns - target->used_ns;
    target->used_ns = used_ns;
}

static void refresh_heap(struct wait_target *target, bool is_replaced)
{
    size_t former_threads = target->process->threads.count;
    uint64_t now = clock_ns(CLOCK_MONOTONIC);

    process_list_running_threads(target->process);
    if (is_replaced || target->process->threads.count != former_threads ||
        now - target->heap_ns > HEAP_LIFE_NS) {
        heap_forget(&target->heap);
        target->heap_ns = now;
    }
}

enum target_state target_refresh(struct wait_target *target)
{
    struct program *process = target->process;

    if (!process_refresh(process) || !process->machine ||
        process->machine->word_size != sizeof(uint64_t))
        return TARGET_GONE;

    bool is_replaced = process->random_bytes != target->random_bytes;

    target->random_bytes = process->random_bytes;
    target->program_name =
        profile_add_text(&target->tally->recording->profile, program_name(process));
    frame_finder_close(&target->finder);
    target->finder = frame_finder_open(process);
    refresh_heap(target, is_replaced);
    count_cpu_time(target);
    return is_replaced ? TARGET_REPLACED : TARGET_SAME;
}

static enum liveness liveness_of(struct wait_target *target, const struct task *task)
{
    /* It lives as long as the frame that it is in, which is one of its awaiters. */
    if (task->is_elided)
        return LIVENESS_CONFIRMED;
    target->queries.count = 0;
    VECTOR_PUSH(&target->queries, (struct block_query){.address = task->frame});
    heap_classify_starts(&target->heap, &target->queries);

    const struct block_query *answer = target->queries.items;

    if (answer->state == BLOCK_FREE)
        return LIVENESS_DEAD;
    if (answer->state == BLOCK_USED && answer->block.start == task->frame)
        return LIVENESS_CONFIRMED;
    return LIVENESS_UNCONFIRMED;
}

/* A compiler spills the two pointers side by side too, and a stack keeps them for long. */
static bool may_be_spill(const struct program *process, const struct sframe_coro_frame *frame)
{
    const struct mapping *mapping = program_mapping_at(process, frame->coroutine);

    VECTOR_FOR_EACH (thread, &process->threads) {
        if (mapping && thread_own_stack(process, thread) == mapping)
            return true;
    }
    return frame->marks & SFRAME_CORO_MARK_NO_LINE;
}

/*
 * Traces a task as far as its awaiters are alive. Fails if it is not alive itself, or is so deep in
 * its chain that an awaiter stands for it.
 */
static bool trace_chain(struct wait_target *target, const struct task *task)
{
    struct trace *trace = &target->trace;
    struct thread_view view;
    bool has_host = !task->is_elided;

    thread_view_init(&view, target->process, 0);
    trace_task_within(trace, &view, task->frame, SAMPLE_DEPTH_MAX);
    if (trace->frames.count == 0 || trace->end == SFRAME_CORO_END_LIMIT)
        return false;
    for (size_t i = 1; i < trace->frames.count; i++) {
        uint64_t frame = trace->frames.items[i].coroutine;
        struct task awaiter;

        if (!frame)
            continue;
        if (frame_finder_read(&target->finder, frame, &awaiter) &&
            liveness_of(target, &awaiter) != LIVENESS_DEAD) {
            has_host |= !awaiter.is_elided;
        } else {
            trace->frames.count = i;
            trace->end = SFRAME_CORO_END_FINISHED;
        }
    }
    return has_host || trace->end == SFRAME_CORO_END_COMPLETE;
}

static void sight(struct wait_target *target, const struct task *task, sighting_list *sightings)
{
    enum liveness liveness = liveness_of(target, task);

    if (liveness == LIVENESS_DEAD || !trace_chain(target, task))
        return;
    if (liveness == LIVENESS_UNCONFIRMED &&
        may_be_spill(target->process, target->trace.frames.items))
        return;

    struct sighting sighting = {
        .frame = task->frame,
        .chain = tally_chain(target->tally, target->process, target->program_name, &target->trace),
        .is_confirmed = liveness == LIVENESS_CONFIRMED || task->shows_destruction,
    };

    VECTOR_PUSH(sightings, sighting);
}

/* A page that has been unmapped is empty. */
static bool read_once(struct wait_target *target, uint64_t page, sighting_list *sightings)
{
    struct program *process = target->process;
    uint64_t words[PAGE_BYTES / sizeof(uint64_t)];

    sightings->count = 0;
    program_forget_memory(process);
    if (!program_read(process, page, words, sizeof words))
        return target_is_there(target);
    target->tasks.count = 0;
    frame_finder_search(&target->finder, (struct words){page, words, ARRAY_SIZE(words)},
                        &target->tasks);
    VECTOR_FOR_EACH (task, &target->tasks)
        sight(target, task, sightings);
    return true;
}

static struct sighting *find_same(const struct sighting *sighting, const sighting_list *others)
{
    struct sighting *other = VECTOR_FLOOR(others, sighting->frame);

    return other && other->frame == sighting->frame && other->chain == sighting->chain ? other
                                                                                       : NULL;
}

static bool are_all_among(const sighting_list *sightings, const sighting_list *others)
{
    VECTOR_FOR_EACH (sighting, sightings) {
        if (!find_same(sighting, others))
            return false;
    }
    return true;
}

static bool read_checked(struct wait_target *target, uint64_t page, const sighting_list *before,
                         sighting_list *sightings)
{
    sighting_list after = {0};

    if (!read_once(target, page, sightings))
        return false;
    if (are_all_among(sightings, before))
        return true;

    size_t count = sightings->count;
    bool is_read = read_once(target, page, &after);

    VECTOR_KEEP_IF(sighting, sightings, find_same(sighting, before) || find_same(sighting, &after));
    target->tally->recording->lost_samples += count - sightings->count;
    VECTOR_FREE(&after);
    return is_read;
}

/* A frame that is still in doubt keeps its verdict, and the time that was held back. */
static void replace_sightings(struct wait_target *target, sighting_list *last,
                              const sighting_list *next)
{
    VECTOR_FOR_EACH (former, last) {
        struct sighting *same = find_same(former, next);

        if (same && !same->is_confirmed && !former->is_confirmed)
            *same = *former;
        else
            target_release(target, former);
    }
    last->count = 0;
    VECTOR_FOR_EACH (sighting, next)
        VECTOR_PUSH(last, *sighting);
}

bool target_read_page(struct wait_target *target, uint64_t page, sighting_list *last,
                      bool *has_changed)
{
    sighting_list first = {0};
    sighting_list second = {0};
    bool is_read = read_once(target, page, &first);

    *has_changed = first.count != last->count || !are_all_among(&first, last);
    if (is_read && *has_changed)
        is_read = read_checked(target, page, &first, &second);
    if (is_read && *has_changed)
        replace_sightings(target, last, &second);
    VECTOR_FOR_EACH (sighting, last)
        sighting->companions = *has_changed ? last->count - 1 : 0;
    VECTOR_FREE(&first);
    VECTOR_FREE(&second);
    return is_read;
}
