/* SPDX-License-Identifier: MIT */
/* Checks recordings against the stack, and has them renewed. */
#include "libsframe-coro/native/replay.h"

#include "libsframe-coro/native/recording.h"

enum {
    /* Runs from a walk's first frame, and those further out, such as an event loop's. */
    FIRST_RUN_BITS = 5,
    FIRST_RUN_COUNT = 1 << FIRST_RUN_BITS,
    LATER_RUN_COUNT = 8,
    /* Recording costs two walks, so a thread does it once in so many hits. A miss counts more. */
    HITS_PER_RECORDING = 1031, /* a prime, so that each run of a walk gets its turn */
    HITS_PER_MISS = 8,
};

static struct recording recordings[FIRST_RUN_COUNT + LATER_RUN_COUNT];
static THREAD_LOCAL int countdown;

INLINE struct recording *recording_for(const struct position *from)
{
    uint64_t number = hash_bits(from->site ^ from->sp, FIRST_RUN_BITS);
    struct recording *recording =
        &recordings[from->depth == 0 ? number : FIRST_RUN_COUNT + number % LATER_RUN_COUNT];

    /* Or the compiler works the address out again for each member. */
    __asm__("" : "+r"(recording));
    return recording;
}

/*
 * Another thread may be rewriting the recording, so each count is read once, and each offset is
 * checked against `limit`, that of the last word which plain loads can read.
 */
static inline size_t read_once(const uint8_t *count)
{
    return *(const volatile uint8_t *)count;
}

INLINE bool load_at(const uint32_t *recorded_offset, uint64_t sp, uint64_t limit, uint64_t *value)
{
    uint64_t offset = __atomic_load_n(recorded_offset, __ATOMIC_RELAXED);

    if (offset > limit)
        return false;
    *value = load_word(sp + offset);
    return true;
}

INLINE bool is_as_recorded(const struct recording *recording, size_t index, uint64_t sp,
                           uint64_t limit, uint64_t *value)
{
    return load_at(recording->offsets + index, sp, limit, value) &&
           *value == recording->values[index];
}

/*
 * Compares the return addresses of the steps from `first` up to `end`. Writes each frame that was
 * stepped from to the list, if there is one, but does not advance that.
 */
INLINE bool has_steps(const struct recording *recording, size_t first, size_t end, uint64_t sp,
                      uint64_t limit, const struct pc_list *list, bool has_list, uint64_t *pc)
{
    uint64_t signature_mask = host_signature_mask();
    loose_word *pcs = has_list ? list->next : NULL;

    if (has_list && end - first > (size_t)(list->end - pcs))
        return false;
#pragma GCC unroll 4
    for (size_t index = first; index < end; index++) {
        if (has_list)
            pcs[index - first] = *pc;
        if (!is_as_recorded(recording, index, sp, limit, pc))
            return false;
        *pc &= ~signature_mask;
    }
    return true;
}

/*
 * Whether the walk comes to the same unloadable module as the recording did. Telling it from its
 * successor reads it, and only a module with a frame on this stack is sure not to be in dlclose.
 */
static bool reaches_same_module(struct recording *recording, uint64_t lock_count,
                                const struct position *from, uint64_t limit)
{
    size_t steps = read_once(&recording->steps_to_unloadable);
    uint64_t pc = from->site;
    struct cache_view view;

    return has_steps(recording, 0, steps, from->sp, limit, NULL, false, &pc) &&
           seqlock_is_unchanged(&recording->lock, lock_count) && sfc_self_cache_view(pc, &view) &&
           view.label_offset == recording->unloadable_label_offset;
}

OWN_FRAME static bool meets_conditions(struct recording *recording, uint64_t lock_count,
                                       const struct position *from, uint64_t limit)
{
    uint64_t fp;

    if (recording->first.fp != 0 && recording->first.fp != from->fp)
        return false;
    for (size_t index = RECORDED_WORDS - recording->fp_count; index < RECORDED_WORDS; index++) {
        if (!is_as_recorded(recording, index, from->sp, limit, &fp))
            return false;
    }
    return !recording->has_unloadable || reaches_same_module(recording, lock_count, from, limit);
}

INLINE bool starts_at(struct recording *recording, uint64_t lock_count, const struct position *from,
                      uint64_t limit)
{
    return recording->first.pc == from->site && recording->first.sp == from->sp &&
           (!recording->has_conditions || meets_conditions(recording, lock_count, from, limit));
}

/* Passes the recorded frames, if they are there still. RUN_UNCACHED leaves the rest to a walk. */
INLINE enum run_end play(struct recording *recording, uint64_t lock_count,
                         struct position *position, uint64_t limit, struct pc_list *list)
{
    size_t count = read_once(&recording->run.step_count);
    uint64_t pc = position->site;
    uint64_t sp = position->sp;

    if (list ? !has_steps(recording, 0, count, sp, limit, list, true, &pc)
             : !has_steps(recording, 0, count, sp, limit, NULL, false, &pc))
        return RUN_UNCACHED;

    struct plain_frame reached = {pc, sp + recording->run.sp, position->fp};
    enum run_end outcome = recording->outcome;

    if ((recording->run.fp != NOT_ON_STACK &&
         !load_at(&recording->run.fp, sp, limit, &reached.fp)) ||
        !seqlock_is_unchanged(&recording->lock, lock_count))
        return RUN_UNCACHED;
    position_move(position, reached, position->depth + count);
    if (!list)
        return outcome;
    list->next += count;
    if (list->next == list->end)
        return RUN_STOPPED;
    if (outcome == RUN_OUTERMOST)
        *list->next++ = pc;
    return outcome;
}

OWN_FRAME static enum run_end walk_instead(struct recording *recording, struct position *position,
                                           const struct stack_range *stack, struct pc_list *list,
                                           bool is_at_start)
{
    countdown -= HITS_PER_MISS;
    if (is_at_start && countdown <= 0) {
        countdown = HITS_PER_RECORDING;
        sfc_record(recording, position_frame(position), stack_range_last(*stack),
                   list ? (size_t)(list->end - list->next) : SIZE_MAX);
    }
    return sfc_plain_run(position, *stack, list);
}

enum run_end sfc_replay_run(struct position *position, const struct stack_range *stack,
                            struct pc_list *list, struct replayed *replayed)
{
    struct recording *recording = recording_for(position);
    uint64_t lock_count = seqlock_count(&recording->lock);
    uint64_t sp = position->sp;
    uint64_t limit = stack_range_last(*stack) - sp;
    bool is_first = position->depth == 0;

    if (!stack_range_holds(*stack, sp))
        return RUN_STOPPED;
    /* One that was made while the cache was cold knows less, so even those that hit are renewed. */
    if (!starts_at(recording, lock_count, position, limit) || --countdown <= 0)
        return walk_instead(recording, position, stack, list, true);

    enum run_end outcome = play(recording, lock_count, position, limit, list);

    if (outcome == RUN_UNCACHED)
        return walk_instead(recording, position, stack, list, position->sp == sp);
    if (is_first)
        *replayed = (struct replayed){lock_count, recording, position->depth};
    return outcome;
}

bool sfc_replay_registers(const struct replayed *replayed, struct saved_registers *saved)
{
    struct recording *recording = replayed->recording;
    uint32_t known = recording->saved.known;
    uint32_t stored = recording->saved.stored;
    uint64_t value[HOST_SAVED_COUNT];

#pragma GCC unroll HOST_SAVED_COUNT
    for (unsigned index = 0; index < HOST_SAVED_COUNT; index++)
        value[index] = stored >> index & 1 ? recording->saved.value[index] : saved->value[index];
    if (!recording->has_saved || !seqlock_is_unchanged(&recording->lock, replayed->lock_count))
        return false;
#pragma GCC unroll HOST_SAVED_COUNT
    for (unsigned index = 0; index < HOST_SAVED_COUNT; index++)
        saved->value[index] = value[index];
    saved->known = (saved->known | stored) & known;
    saved->stored |= stored;
    return true;
}

bool sfc_replay_expects_coroutine(const struct position *first)
{
    const struct recording *recording = recording_for(first);

    return recording->coroutine.resume != 0 && recording->first.sp == first->sp;
}

bool sfc_replay_to_coroutine(const struct native *native, const struct stack_range *stack,
                             struct pc_list *list, struct lone_coroutine *lone)
{
    const struct position *from = &native->at;
    struct recording *recording = recording_for(from);
    uint64_t lock_count = seqlock_count(&recording->lock);
    const struct recorded_coroutine *coroutine = &recording->coroutine;
    uint64_t limit = stack_range_last(*stack) - from->sp;

    if (coroutine->resume == 0 || !stack_range_holds(*stack, from->sp) ||
        !starts_at(recording, lock_count, from, limit))
        return false;

    size_t count = read_once(&recording->run.step_count) + 1;
    size_t index = read_once(&coroutine->saved_index);
    uint64_t frame = from->fp;
    uint64_t pc = from->site;

    if (coroutine->slot != NOT_ON_STACK) {
        if (!load_at(&coroutine->slot, from->sp, limit, &frame))
            return false;
    } else if (index < HOST_SAVED_COUNT) {
        frame = native->saved.known >> index & 1 ? native->saved.value[index] : 0;
    }
    *lone = (struct lone_coroutine){frame + coroutine->addend, coroutine->resume, recording,
                                    lock_count, 0};
    __builtin_prefetch((const void *)lone->frame);
    if (!has_steps(recording, 0, count, from->sp, limit, list, true, &pc))
        return false;
    list->next += count;
    lone->pc = pc;
    return seqlock_is_unchanged(&recording->lock, lock_count);
}

bool sfc_replay_beyond_coroutine(const struct native *native, const struct stack_range *stack,
                                 struct pc_list *list, const struct lone_coroutine *lone)
{
    struct recording *recording = lone->recording;
    size_t first = read_once(&recording->run.step_count) + 1;
    size_t end = read_once(&recording->coroutine.all_steps);
    uint64_t sp = native->at.sp;
    uint64_t pc = lone->pc;

    if (end - first >= (size_t)(list->end - list->next) ||
        !has_steps(recording, first, end, sp, stack_range_last(*stack) - sp, list, true, &pc))
        return false;
    list->next += end - first;
    *list->next++ = pc;
    return seqlock_is_unchanged(&recording->lock, lone->lock_count);
}

void sfc_replay_forget_all(void)
{
    for (unsigned number = 0; number < FIRST_RUN_COUNT + LATER_RUN_COUNT; number++) {
        if (seqlock_count(&recordings[number].lock) != 0)
            sfc_record(&recordings[number], (struct plain_frame){0}, 0, 0);
    }
}
