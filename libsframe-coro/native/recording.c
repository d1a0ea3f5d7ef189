/* SPDX-License-Identifier: MIT */
/* Walks by cached words, and notes each word of the stack that the walk depends on. */
#include "libsframe-coro/native/recording.h"

struct recorder {
    struct recording *recording;
    struct plain_frame at;
    struct recorded_run run;
    struct cache_view unloadable;
    uint64_t last;
    size_t room;
};

static bool find_fact(struct recorder *recorder, enum cache_kind kind, struct fact *fact)
{
    struct recording *recording = recorder->recording;
    struct cache_view *view = &recorder->unloadable;
    uint64_t pc = recorder->at.pc;

    if (cache_find(&CACHE_PERMANENT_VIEW, pc, kind, fact))
        return true;
    if (!recording->has_unloadable && sfc_self_cache_view(pc, view) &&
        !cache_view_is_permanent(view)) {
        recording->has_unloadable = true;
        recording->steps_to_unloadable = recorder->run.step_count;
        recording->unloadable_label_offset = view->label_offset;
    }
    return cache_view_holds(view, pc) && cache_find(view, pc, kind, fact);
}

static void depend_on_fp(struct recorder *recorder)
{
    struct recording *recording = recorder->recording;

    if (recorder->run.fp == NOT_ON_STACK) {
        recording->first.fp = recorder->at.fp;
        return;
    }
    recording->fp_count++;
    recording->offsets[RECORDED_WORDS - recording->fp_count] = recorder->run.fp;
    recording->values[RECORDED_WORDS - recording->fp_count] = recorder->at.fp;
}

static bool record_step(struct recorder *recorder, struct fact fact)
{
    struct recording *recording = recorder->recording;
    struct recorded_run *run = &recorder->run;
    const struct site *shape = fact_shape(fact);
    struct plain_frame caller = recorder->at;

    if (run->step_count >= recorder->room ||
        run->step_count + recording->fp_count + 2 > RECORDED_WORDS ||
        !plain_step(&caller, shape, fact.low, recorder->last, host_signature_mask()) ||
        caller.sp - recording->first.sp >= NOT_ON_STACK)
        return false;
    if (is_based_on_fp(shape))
        depend_on_fp(recorder);
    run->sp = caller.sp - recording->first.sp;
    if (shape->rule.frame_pointer.kind != RULE_SAME)
        run->fp = run->sp + shape->rule.frame_pointer.offset;
    recording->offsets[run->step_count] = run->sp + shape->rule.return_address.offset;
    recording->values[run->step_count++] = load_word(caller.sp + shape->rule.return_address.offset);
    recorder->at = caller;
    return true;
}

/* Records ordinary frames. If it stops at another kind, it gives that one's fact. */
static enum run_end record_run(struct recorder *recorder, bool notes_saved, struct fact *fact)
{
    struct recording *recording = recorder->recording;

    while (find_fact(recorder, CACHE_CALL, fact)) {
        const struct site *shape = fact_shape(*fact);

        if (site_is_outermost(shape))
            return RUN_OUTERMOST;
        if (!(shape->flags & SITE_QUICK))
            return site_is_hidden(shape) ? RUN_UNCACHED : RUN_STOPPED;
        if (!record_step(recorder, *fact))
            break;
        if (!notes_saved)
            continue;
        recording->has_saved &= site_saves_from_cfa(shape);
        saved_registers_restore(&recording->saved, HOST_SAVED_COUNT, shape, recorder->at.sp);
    }
    return RUN_UNCACHED;
}

/* Returns false if the register's value is not known. */
static bool place_in_register(struct recording *recording, struct coro_location location)
{
    struct recorded_coroutine *coroutine = &recording->coroutine;
    int index = arch_saved_index(&HOST_ARCH, location.dwarf_register);

    coroutine->addend = location.offset;
    coroutine->saved_index = index >= 0 ? index : HOST_SAVED_COUNT;
    coroutine->slot = index >= 0 ? NOT_ON_STACK : recording->run.fp;
    if (index < 0)
        return location.dwarf_register == HOST_FP;
    if (recording->saved.stored >> index & 1)
        coroutine->slot = recording->saved.value[index] - recording->first.sp;
    return recording->has_saved && (recording->saved.known >> index & 1);
}

/* Notes where the coroutine's frame is. `at` is its native frame, and `cfa` that one's CFA. */
static bool place_frame(struct recording *recording, const struct site *shape,
                        struct plain_frame at, uint64_t cfa)
{
    struct coro_location location = shape->frame;
    bool is_at_register = location.kind == CORO_LOCATION_AT_REGISTER;
    uint64_t base = cfa;

    if (location.kind == CORO_LOCATION_REGISTER)
        return place_in_register(recording, location);
    if (is_at_register && location.dwarf_register == HOST_SP)
        base = at.sp;
    else if (is_at_register && location.dwarf_register == HOST_FP && is_based_on_fp(shape))
        base = at.fp;
    else if (location.kind != CORO_LOCATION_AT_CFA)
        return false;

    uint64_t slot = base + location.offset - recording->first.sp;

    recording->coroutine.slot = slot;
    recording->coroutine.addend = 0;
    return slot < NOT_ON_STACK;
}

static void record_coroutine(struct recorder *recorder, struct fact fact)
{
    struct recording *recording = recorder->recording;
    const struct site *shape = fact_shape(fact);
    struct plain_frame at = recorder->at;
    struct fact resume;

    if (!site_only_runs(shape) || !(shape->flags & SITE_PLAIN) ||
        !find_fact(recorder, CACHE_RESUME, &resume) || !record_step(recorder, fact) ||
        !place_frame(recording, shape, at, recorder->at.sp) ||
        record_run(recorder, false, &fact) != RUN_OUTERMOST)
        return;
    recording->coroutine.resume = fact_resume(resume, at.pc);
    recording->coroutine.all_steps = recorder->run.step_count;
}

void sfc_record(struct recording *recording, struct plain_frame from, uint64_t last, size_t room)
{
    struct recorder recorder = {recording, from, {.fp = NOT_ON_STACK}, .last = last, .room = room};
    struct fact fact;

    if (!seqlock_try_write(&recording->lock, seqlock_count(&recording->lock)))
        return;
    recording->first = (struct plain_frame){.pc = from.pc, .sp = from.sp};
    recording->has_unloadable = false;
    recording->fp_count = 0;
    recording->coroutine.resume = 0;
    recording->has_saved = true;
    recording->saved.known = UINT32_MAX;
    recording->saved.stored = 0;
    recording->outcome = record_run(&recorder, true, &fact);
    recording->run = recorder.run;
    if (recording->outcome == RUN_STOPPED)
        record_coroutine(&recorder, fact);
    recording->has_conditions =
        recording->first.fp != 0 || recording->fp_count != 0 || recording->has_unloadable;
    seqlock_end_write(&recording->lock);
}
