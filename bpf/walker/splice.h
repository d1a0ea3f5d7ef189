/* SPDX-License-Identifier: MIT */
/* The second pass: gives policy.h its events and does as it says, as the reader's walk.c does. */
#ifndef BPF_WALKER_SPLICE_H
#define BPF_WALKER_SPLICE_H

#include "bpf/walker/look-ahead.h"

SFC_GLOBAL int sfc_decide(struct sfc_walk *walk, uint32_t kind, uint32_t facts)
{
    if (!walk)
        return ACTION_CONTINUE;

    struct splice_decision next = splice_decide(walk->state, (struct splice_event){kind, facts});

    walk->state = next.state;
    return next.action;
}

SFC_GLOBAL bool sfc_is_shown(struct sfc_walk *walk, uint64_t frame)
{
    return walk && shown_has(&walk->shown, frame);
}

SFC_GLOBAL int sfc_add_shown(struct sfc_walk *walk, uint64_t frame)
{
    if (walk)
        shown_add(&walk->shown, frame);
    return 0;
}

SFC_GLOBAL int sfc_admit_coroutine(struct sfc_walk *walk)
{
    if (!walk)
        return SFRAME_CORO_END_BAD_ARGUMENT;
    return shown_admit(&walk->shown, walk->chain.coroutine, walk->upcoming.frame,
                       &walk->chain.is_joined);
}

/* The next frame of the trace; or NULL, and the trace has ended, if it is full. */
SFC_INLINE struct sframe_coro_bpf_frame *sfc_new_frame(struct sframe_coro_bpf_trace *trace)
{
    uint64_t depth = trace->depth;

    barrier_var(depth);
    if (depth >= SFRAME_CORO_BPF_DEPTH_MAX) {
        trace->trace_end = SFRAME_CORO_END_LIMIT;
        return NULL;
    }
    trace->depth++;
    return &trace->frames[depth];
}

SFC_INLINE void sfc_start_splice(struct sfc_walk *walk)
{
    walk->is_splicing = true;
    walk->upcoming.is_known = false;
}

SFC_INLINE void sfc_note_splice_end(struct sframe_coro_bpf_trace *trace, enum sframe_coro_end end)
{
    if (trace->splice_end <= SFRAME_CORO_END_JOINED)
        trace->splice_end = end;
}

SFC_INLINE void sfc_end_splice(struct sfc_walk *walk, struct sframe_coro_bpf_trace *trace)
{
    const struct sfc_chain *chain = &walk->chain;

    walk->is_splicing = false;
    sfc_note_splice_end(trace, chain->end);
    sfc_decide(walk, event_of_splice_end(chain->end, chain->is_joined), 0);
}

/* Why the awaiter that was last visited must not be shown here, if there is a reason. */
SFC_INLINE enum sframe_coro_end sfc_admit(struct sfc_walk *walk)
{
    const struct sfc_upcoming *upcoming = &walk->upcoming;
    struct sfc_chain *chain = &walk->chain;

    if (upcoming->inlined_call != 0 && chain->coroutine != upcoming->frame &&
        sfc_look_for_inlined(walk))
        return SFRAME_CORO_END_JOINED;
    if (chain->coroutine != 0)
        return sfc_admit_coroutine(walk);
    if (!chain->is_node || !sfc_look_for_return_address(walk))
        return SFRAME_CORO_END_NONE;
    chain->is_joined = chain->pc == upcoming->site;
    return SFRAME_CORO_END_JOINED;
}

SFC_INLINE void sfc_show_awaiter(struct sfc_walk *walk, struct sframe_coro_bpf_trace *trace)
{
    const struct sfc_chain *chain = &walk->chain;
    struct sframe_coro_bpf_frame *frame = sfc_new_frame(trace);

    if (!frame) {
        sfc_note_splice_end(trace, SFRAME_CORO_END_LIMIT);
        return;
    }
    frame->pc = chain->pc;
    frame->file = sfc_select(walk, chain->pc - 1) ? sfc_module(walk)->file.number : 0;
    frame->offset = sfc_offset_in(sfc_module(walk), chain->pc);
    frame->kind = SFRAME_CORO_KIND_AWAITER;
    frame->marks = SFRAME_CORO_MARK_AWAITER | (chain->has_line ? 0 : SFRAME_CORO_MARK_NO_LINE) |
                   (chain->coroutine ? SFRAME_CORO_BPF_MARK_SUSPENDED : 0);
}

SFC_INLINE void sfc_take_awaiter(struct sfc_walk *walk, struct sframe_coro_bpf_trace *trace)
{
    if (walk->chain.end) {
        sfc_end_splice(walk, trace);
        return;
    }
    if (!sfc_hop(walk, &walk->chain))
        return;
    if (!walk->upcoming.is_known)
        sfc_look_for_coroutine(walk);

    enum sframe_coro_end end = sfc_admit(walk);

    if (end)
        walk->chain.end = end;
    else
        sfc_show_awaiter(walk, trace);
}

/* Starts walk->chain at the awaiter of a coroutine. */
SFC_GLOBAL int sfc_leave_coroutine(struct sfc_walk *walk, uint64_t resume, uint64_t frame)
{
    if (!walk)
        return 0;

    const struct coro_coroutine *coroutine = sfc_coroutine(walk, resume);

    sfc_end_chain(&walk->chain, SFRAME_CORO_END_UNKNOWN_TARGET);
    if (coroutine)
        sfc_leave(walk, &walk->chain, coroutine, frame);
    return 0;
}

SFC_INLINE void sfc_find_phase_by_index(struct sfc_walk *walk, struct activation *activation)
{
    bool has_index = sfc_read_index_byte(walk, activation->resume, activation->frame);

    activation_settle_phase(activation, has_index, walk->word);
}

SFC_GLOBAL int sfc_find_activation(struct sfc_walk *walk, const struct sfc_native *native,
                                   struct activation *activation)
{
    if (!walk || !native || !activation)
        return 0;
    activation->resume = native->resume;
    activation->phase = native->phase;
    activation->has_moved_on =
        native->may_have_resumed && is_first_coroutine(walk->state, walk->shown.count);
    /* A frame that only a search of all memory would find stays unknown. */
    if (native->frame != 0 && sfc_read_word(walk, native->frame))
        activation_offer_frame(activation, native->state_flags, native->frame, walk->word);
    if (activation->phase == CORO_PHASE_RUNNING_IF_EVEN)
        sfc_find_phase_by_index(walk, activation);
    else if (activation->phase == CORO_PHASE_SUSPENDING && activation->frame != 0)
        activation->has_moved_on |= sfc_look_at_index(walk, native);
    return 0;
}

/* Where a coroutine's own frame led nowhere, its anchor may know the way. */
SFC_INLINE void sfc_leave_by_next_anchor(struct sfc_walk *walk, const struct activation *activation)
{
    const struct sfc_chain *task = &walk->task;

    sfc_look_for_anchor(walk);
    sfc_find_task(walk, walk->found_native);
    if (sfc_is_at_coroutine(task)) {
        if (activation->frame != 0 || sfc_word_at(walk, task->pointer) != activation->resume ||
            sfc_is_shown(walk, task->pointer))
            return;
        sfc_add_shown(walk, task->pointer);
        sfc_leave_coroutine(walk, activation->resume, task->pointer);
    } else if (!task->end && activation->phase == CORO_PHASE_RUNNING) {
        walk->chain = *task;
    }
}

/* Also starts walk->chain. */
SFC_GLOBAL int sfc_find_facts(struct sfc_walk *walk, uint64_t resume, uint64_t frame)
{
    if (!walk)
        return 0;

    unsigned facts = walk->shown.count > SHOWN_CAPACITY ? FACT_MAY_BE_SHOWN : 0;

    if (frame == 0) {
        sfc_end_chain(&walk->chain, SFRAME_CORO_END_NO_FRAME);
        return facts;
    }
    sfc_leave_coroutine(walk, resume, frame);
    if (walk->chain.end != SFRAME_CORO_END_NO_LINK)
        facts |= FACT_HAS_LINK;
    if (sfc_is_shown(walk, frame))
        facts |= FACT_IS_SHOWN;
    if (sfc_is_at_coroutine(&walk->chain) && sfc_is_shown(walk, walk->chain.pointer))
        facts |= FACT_AWAITER_IS_SHOWN;
    return facts | FACT_HAS_FRAME;
}

/* Returns false if it is hidden. */
SFC_INLINE bool sfc_visit_coroutine(struct sfc_walk *walk, const struct activation *activation)
{
    unsigned facts = sfc_find_facts(walk, activation->resume, activation->frame) |
                     (activation->has_moved_on ? FACT_HAS_MOVED_ON : 0);
    enum splice_action action = sfc_decide(walk, event_of_phase(activation->phase), facts);

    if (action == ACTION_HIDE)
        return false;
    walk->shown.chain_start = walk->shown.count;
    if (activation->frame != 0)
        sfc_add_shown(walk, activation->frame);
    if (action == ACTION_DISTRUST_LINK)
        sfc_end_chain(&walk->chain, SFRAME_CORO_END_STALE_LINK);
    else if (action == ACTION_SPLICE_BY_ANCHOR)
        sfc_leave_by_next_anchor(walk, activation);
    sfc_start_splice(walk);
    return true;
}

/* Starts a splice at an anchor under which the tables showed no coroutine, if it has a task. */
SFC_INLINE void sfc_splice_before_anchor(struct sfc_walk *walk, enum splice_action action)
{
    const struct sfc_chain *task = &walk->task;

    sfc_find_task(walk, walk->next_native);
    if (task->end)
        return;
    walk->shown.chain_start = walk->shown.count;
    walk->chain = *task;
    if (task->target == CORO_TARGET_COROUTINE) {
        if (action == ACTION_SPLICE_NODES || sfc_is_shown(walk, task->pointer))
            return;

        uint64_t resume = sfc_word_at(walk, task->pointer);

        if (resume == 0)
            return;
        sfc_add_shown(walk, task->pointer);
        sfc_leave_coroutine(walk, resume, task->pointer);
    }
    sfc_start_splice(walk);
}

SFC_INLINE void sfc_show_native(struct sframe_coro_bpf_trace *trace,
                                const struct sfc_native *native, uint32_t kind)
{
    struct sframe_coro_bpf_frame *frame = sfc_new_frame(trace);

    if (!frame)
        return;
    frame->pc = native->site - native->is_exact;
    frame->offset = native->offset;
    frame->file = native->file;
    frame->kind = kind;
    frame->marks = (native->is_exact ? SFRAME_CORO_MARK_EXACT_PC : 0) |
                   (native->flags & SFC_ANCHOR ? SFRAME_CORO_MARK_ANCHOR : 0);
}

SFC_INLINE void sfc_take_native(struct sfc_walk *walk, struct sframe_coro_bpf_trace *trace,
                                const struct sfc_native *native)
{
    struct activation activation = {0};

    if (walk->splices && (native->flags & SFC_ANCHOR)) {
        enum splice_action action =
            sfc_decide(walk, native->is_exact ? EVENT_INTERRUPTED_ANCHOR : EVENT_ANCHOR, 0);

        /* The anchor is then taken again. */
        if (action != ACTION_CONTINUE) {
            sfc_splice_before_anchor(walk, action);
            return;
        }
    }
    walk->next_native++;
    if (native->phase == CORO_PHASE_NONE || !walk->splices) {
        sfc_show_native(trace, native,
                        native->phase ? SFRAME_CORO_KIND_COROUTINE : SFRAME_CORO_KIND_NATIVE);
        return;
    }
    if (native->phase == CORO_PHASE_HANDING_OVER) {
        if (sfc_decide(walk, EVENT_HAND_OVER, 0) != ACTION_HIDE)
            sfc_show_native(trace, native, SFRAME_CORO_KIND_NATIVE);
        return;
    }
    sfc_find_activation(walk, native, &activation);
    if (activation.may_run) {
        sfc_end_chain(&walk->chain, SFRAME_CORO_END_NO_FRAME);
        sfc_start_splice(walk);
    }
    if (activation.phase == CORO_PHASE_NONE)
        sfc_show_native(trace, native, SFRAME_CORO_KIND_NATIVE);
    else if (sfc_visit_coroutine(walk, &activation))
        sfc_show_native(trace, native, SFRAME_CORO_KIND_COROUTINE);
}

/* Takes one awaiter or native frame, or ends the trace. */
static long sfc_take_next(uint32_t count, const struct sfc_loop *loop)
{
    struct sfc_walk *walk = loop->walk;
    struct sframe_coro_bpf_trace *trace = loop->trace;

    (void)count;
    if (walk->is_splicing) {
        sfc_take_awaiter(walk, trace);
    } else {
        const struct sfc_native *native = sfc_native_at(walk, walk->next_native);

        if (native)
            sfc_take_native(walk, trace, native);
        else
            trace->trace_end = walk->native_end;
    }
    return trace->trace_end ? SFC_STOP : SFC_GO_ON;
}

#endif
