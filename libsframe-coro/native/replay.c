/* SPDX-License-Identifier: MIT */
/* Records walks over ordinary frames, and checks them against the stack. */
#include "libsframe-coro/native/replay.h"

#include "libsframe-coro/memory/seqlock.h"

enum {
    RECORDING_BITS = 5,
    RECORDING_COUNT = 1 << RECORDING_BITS,
    MAX_WORDS = 96,
    /* Recording costs two walks, so a thread does it after one miss in so many. */
    MISSES_PER_RECORDING = 128,
    HITS_PER_MISS = 8,
};

#define FP_IS_FIRST UINT32_MAX

/* Offsets count from the first stack pointer. */
static struct recording {
    _Alignas(64) seqlock lock;
    struct plain_frame first; /* its fp is 0 unless the walk depends on it */
    /* The frames may be in one module that can be unloaded: an address in it, or 0... */
    uint64_t unloadable_pc;
    uint64_t unloadable_label_offset; /* ...and its view's */
    uint32_t final_sp;
    uint32_t final_fp; /* where that is stored, or FP_IS_FIRST */
    /* Return addresses fill the arrays from the front, and frame pointers from the back. */
    uint8_t step_count;
    uint8_t fp_count;
    bool has_saved;
    struct saved_registers saved; /* `stored` are those that some frame saved */
    uint32_t offsets[MAX_WORDS];
    uint64_t values[MAX_WORDS];
} recordings[RECORDING_COUNT];

static THREAD_LOCAL int countdown;

static bool find_frame(struct recording *recording, struct cache_view *unloadable, uint64_t pc,
                       struct fact *fact)
{
    if (cache_find(&CACHE_PERMANENT_VIEW, pc, CACHE_FRAME, fact))
        return true;
    if (recording->unloadable_pc == 0 && sfc_self_cache_view(pc, unloadable) &&
        !cache_view_is_permanent(unloadable)) {
        recording->unloadable_pc = pc;
        recording->unloadable_label_offset = unloadable->label_offset;
    }
    return cache_view_holds(unloadable, pc) && cache_find(unloadable, pc, CACHE_FRAME, fact);
}

static void record_frame_pointer(struct recording *recording, uint64_t fp)
{
    if (recording->final_fp == FP_IS_FIRST) {
        recording->first.fp = fp;
        return;
    }
    recording->fp_count++;
    recording->offsets[MAX_WORDS - recording->fp_count] = recording->final_fp;
    recording->values[MAX_WORDS - recording->fp_count] = fp;
}

static void record_steps(struct recording *recording, struct plain_frame at, uint64_t last,
                         size_t room)
{
    struct cache_view unloadable = {0};
    const uint64_t origin = at.sp;
    struct fact fact;

    while (recording->step_count < room &&
           recording->step_count + recording->fp_count + 2 <= MAX_WORDS &&
           find_frame(recording, &unloadable, at.pc, &fact)) {
        const struct site *shape = fact_shape(fact);
        uint64_t fp = at.fp;

        if (!plain_step(&at, shape, fact.low, last, host_signature_mask()) ||
            at.sp - origin >= FP_IS_FIRST)
            return;

        uint64_t slot = at.sp + shape->rule.return_address.offset;

        if (is_based_on_fp(shape))
            record_frame_pointer(recording, fp);
        if (shape->rule.frame_pointer.kind != RULE_SAME)
            recording->final_fp = at.sp + shape->rule.frame_pointer.offset - origin;
        recording->offsets[recording->step_count] = slot - origin;
        recording->values[recording->step_count++] = load_word(slot);
        recording->final_sp = at.sp - origin;
        recording->has_saved &= site_saves_from_cfa(shape);
        if (recording->has_saved)
            saved_registers_restore(&recording->saved, HOST_SAVED_COUNT, shape, at.sp);
    }
}

OWN_FRAME static void record(struct recording *recording, struct plain_frame at, uint64_t last,
                             size_t room)
{
    if (!seqlock_try_write(&recording->lock, seqlock_count(&recording->lock)))
        return;
    recording->first = (struct plain_frame){.pc = at.pc, .sp = at.sp};
    recording->final_fp = FP_IS_FIRST;
    recording->unloadable_pc = 0;
    recording->step_count = 0;
    recording->fp_count = 0;
    recording->has_saved = true;
    recording->saved.known = UINT32_MAX;
    recording->saved.stored = 0;
    record_steps(recording, at, last, room);
    seqlock_end_write(&recording->lock);
}

/* Another thread may be rewriting the recording, so every offset is checked before its load. */
static inline bool is_as_recorded(const struct recording *recording, size_t index, uint64_t sp,
                                  uint64_t limit, uint64_t *value)
{
    uint64_t offset = *(const volatile uint32_t *)&recording->offsets[index];

    if (offset > limit)
        return false;
    *value = load_word(sp + offset);
    return *value == recording->values[index];
}

OWN_FRAME static bool is_still_loaded(uint64_t pc, uint64_t label_offset)
{
    struct cache_view view;

    return sfc_self_cache_view(pc, &view) && view.label_offset == label_offset;
}

/* Lists the frames that were stepped from, and moves past them. Returns how many. */
static size_t play(struct recording *recording, uint64_t lock_count, struct plain_frame *at,
                   uint64_t last, const struct pc_list *list)
{
    size_t step_count = *(const volatile uint8_t *)&recording->step_count;
    uint64_t signature_mask = host_signature_mask();
    loose_word *pcs = list->next;
    uint64_t sp = at->sp;
    uint64_t limit = last - sp;
    uint64_t pc = at->pc;

    if (recording->first.pc != pc || recording->first.sp != sp ||
        step_count > (size_t)(list->end - pcs) ||
        (recording->first.fp != 0 && recording->first.fp != at->fp))
        return 0;
    for (size_t index = MAX_WORDS - recording->fp_count; index < MAX_WORDS; index++) {
        uint64_t fp;

        if (!is_as_recorded(recording, index, sp, limit, &fp))
            return 0;
    }
#pragma GCC unroll 4
    for (size_t index = 0; index < step_count; index++) {
        pcs[index] = pc;
        if (!is_as_recorded(recording, index, sp, limit, &pc))
            return 0;
        pc &= ~signature_mask;
    }

    uint64_t final_sp = recording->final_sp;
    uint64_t final_fp = recording->final_fp;
    uint64_t unloadable_pc = recording->unloadable_pc;
    uint64_t label_offset = recording->unloadable_label_offset;

    if (step_count == 0 || !seqlock_is_unchanged(&recording->lock, lock_count) ||
        (unloadable_pc != 0 && !is_still_loaded(unloadable_pc, label_offset)) ||
        (final_fp != FP_IS_FIRST && final_fp > limit))
        return 0;
    *at = (struct plain_frame){pc, sp + final_sp,
                               final_fp == FP_IS_FIRST ? at->fp : load_word(sp + final_fp)};
    return step_count;
}

struct replayed sfc_replay(struct position *position, struct stack_range stack,
                           struct pc_list *list)
{
    struct plain_frame at = position_frame(position);
    struct replayed replayed = {.number = hash_bits(at.pc ^ at.sp, RECORDING_BITS)};
    struct recording *recording = &recordings[replayed.number];

    if (!stack_range_holds(stack, at.sp))
        return replayed;
    /* One that was made while the cache was cold stops short, so each is renewed now and then. */
    if (countdown < 0) {
        countdown = MISSES_PER_RECORDING * HITS_PER_MISS;
        record(recording, at, stack_range_last(stack), list->end - list->next);
    }
    replayed.lock_count = seqlock_count(&recording->lock);
    replayed.depth = play(recording, replayed.lock_count, &at, stack_range_last(stack), list);
    countdown -= replayed.depth > 0 ? 1 : HITS_PER_MISS;
    list->next += replayed.depth;
    position_move(position, at, replayed.depth);
    return replayed;
}

bool sfc_replay_registers(struct replayed replayed, struct saved_registers *saved)
{
    struct recording *recording = &recordings[replayed.number];
    uint32_t known = recording->saved.known;
    uint32_t stored = recording->saved.stored;
    uint64_t value[HOST_SAVED_COUNT];

#pragma GCC unroll HOST_SAVED_COUNT
    for (unsigned index = 0; index < HOST_SAVED_COUNT; index++)
        value[index] = stored >> index & 1 ? recording->saved.value[index] : saved->value[index];
    if (!recording->has_saved || !seqlock_is_unchanged(&recording->lock, replayed.lock_count))
        return false;
#pragma GCC unroll HOST_SAVED_COUNT
    for (unsigned index = 0; index < HOST_SAVED_COUNT; index++)
        saved->value[index] = value[index];
    saved->known = (saved->known | stored) & known;
    saved->stored |= stored;
    return true;
}

void sfc_replay_forget_all(void)
{
    for (unsigned number = 0; number < RECORDING_COUNT; number++) {
        if (seqlock_count(&recordings[number].lock) != 0)
            record(&recordings[number], (struct plain_frame){0}, 0, 0);
    }
}
