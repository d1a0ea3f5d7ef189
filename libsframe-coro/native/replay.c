/* SPDX-License-Identifier: MIT */
/* Records walks over ordinary frames, and checks them against the stack. */
#include "libsframe-coro/native/replay.h"

#include "libsframe-coro/memory/seqlock.h"

enum {
    RECORDING_BITS = 5,
    RECORDING_COUNT = 1 << RECORDING_BITS,
    MAX_WORDS = 96,
    /* Recording costs a walk and a half, so a thread does it after one miss in so many. */
    MISSES_PER_RECORDING = 64,
    HITS_PER_MISS = 4,
};

#define FP_IS_FIRST UINT32_MAX

/* Offsets count from the first stack pointer. */
static struct recording {
    _Alignas(64) seqlock lock;
    struct plain_frame first; /* its fp is 0 unless the walk depends on it */
    /* The frames may be in one module that can be unloaded: an address in it, or 0, and its tags.
     */
    uint64_t unloadable_pc;
    uint64_t unloadable_label_offset;
    uint32_t final_sp;
    uint32_t final_fp; /* where that is stored, or FP_IS_FIRST */
    /* Return addresses fill the arrays from the front, and frame pointers from the back. */
    uint8_t step_count;
    uint8_t fp_count;
    uint32_t offsets[MAX_WORDS];
    uint64_t values[MAX_WORDS];
} recordings[RECORDING_COUNT];

static THREAD_LOCAL int countdown;

static bool find_word(struct recording *recording, struct cache_view *unloadable, uint64_t pc,
                      uint64_t *word)
{
    const struct cache_view permanent = CACHE_PERMANENT_VIEW;

    if (cache_view_holds(&permanent, pc) && cache_find(&permanent, pc, CACHE_FRAME, word))
        return true;
    if (recording->unloadable_pc == 0 && sfc_self_cache_view(pc, unloadable) &&
        !cache_view_is_permanent(unloadable)) {
        recording->unloadable_pc = pc;
        recording->unloadable_label_offset = unloadable->label_offset;
    }
    return cache_view_holds(unloadable, pc) && cache_find(unloadable, pc, CACHE_FRAME, word);
}

static void record_steps(struct recording *recording, struct plain_frame at, uint64_t last,
                         size_t room)
{
    struct cache_view unloadable = {0};
    const uint64_t origin = at.sp;
    uint64_t word;

    while (recording->step_count < room &&
           recording->step_count + recording->fp_count + 2 <= MAX_WORDS &&
           find_word(recording, &unloadable, at.pc, &word)) {
        uint64_t fp = at.fp;

        if (!plain_step(&at, word, last, host_signature_mask()) || at.sp - origin >= FP_IS_FIRST)
            return;

        uint64_t slot = at.sp - plain_to_cfa(word);

        if ((word & PLAIN_BASE_IS_FP) && recording->final_fp == FP_IS_FIRST) {
            recording->first.fp = fp;
        } else if (word & PLAIN_BASE_IS_FP) {
            recording->fp_count++;
            recording->offsets[MAX_WORDS - recording->fp_count] = recording->final_fp;
            recording->values[MAX_WORDS - recording->fp_count] = fp;
        }
        if (plain_to_fp(word) != 0)
            recording->final_fp = slot - plain_to_fp(word) - origin;
        recording->offsets[recording->step_count] = slot - origin;
        recording->values[recording->step_count++] = load_word(slot);
        recording->final_sp = at.sp - origin;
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
static size_t play(struct recording *recording, struct plain_frame *at, uint64_t last,
                   loose_word *pcs, size_t room)
{
    uint64_t lock_count = seqlock_count(&recording->lock);
    size_t step_count = *(const volatile uint8_t *)&recording->step_count;
    uint64_t final_fp = *(const volatile uint32_t *)&recording->final_fp;
    uint64_t final_sp = at->sp + recording->final_sp;
    uint64_t signature_mask = host_signature_mask();
    uint64_t sp = at->sp;
    uint64_t limit = last - sp;
    uint64_t pc = at->pc;

    if (recording->first.pc != pc || recording->first.sp != sp || step_count > room ||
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
    uint64_t unloadable_pc = recording->unloadable_pc;
    uint64_t unloadable_label_offset = recording->unloadable_label_offset;

    if (step_count == 0 || !seqlock_is_unchanged(&recording->lock, lock_count) ||
        (unloadable_pc != 0 && !is_still_loaded(unloadable_pc, unloadable_label_offset)) ||
        (final_fp != FP_IS_FIRST && final_fp > limit))
        return 0;
    *at = (struct plain_frame){pc, final_sp,
                               final_fp == FP_IS_FIRST ? at->fp : load_word(sp + final_fp)};
    return step_count;
}

void sfc_replay(struct position *position, uint64_t last, struct pc_list *list)
{
    struct plain_frame at = position_frame(position);
    struct recording *recording = &recordings[hash_bits(at.pc ^ at.sp, RECORDING_BITS)];
    size_t room = list->end - list->next;
    size_t count = play(recording, &at, last, list->next, room);

    /* One that was made while the cache was cold stops short, so each is renewed now and then. */
    countdown -= count > 0 ? 1 : HITS_PER_MISS;
    if (countdown < 0) {
        countdown = MISSES_PER_RECORDING * HITS_PER_MISS;
        record(recording, position_frame(position), last, room);
    }
    list->next += count;
    position_move(position, at, position->depth + count);
}

void sfc_replay_forget_all(void)
{
    for (unsigned number = 0; number < RECORDING_COUNT; number++) {
        if (seqlock_count(&recordings[number].lock) != 0)
            record(&recordings[number], (struct plain_frame){0}, 0, 0);
    }
}
