/* SPDX-License-Identifier: MIT */
/*
 * Decides which native frames are shown, and where awaiters go.
 *
 * A running coroutine's awaiters follow it directly. They come from its own frame or, failing that,
 * from its anchor. An anchor under which no coroutine was seen has its awaiters before it.
 *
 * Each coroutine shows once. A splice ends before an awaiter that is the next coroutine on the
 * native stack, and goes on from there. A native frame in await_suspend, met after an inner
 * coroutine, has resumed somebody inline: it may be an awaiter, unrelated to it, or long out of
 * date.
 */
#include "libsframe-coro/splice/walk.h"

#include "libsframe-coro/splice/trusted-chain.h"

bool sfc_walk_open(struct walk *walk, const struct sframe_coro_options *options)
{
    bool is_open = sfc_space_open(&walk->space, options);

    walk->native.end = is_open ? SFRAME_CORO_END_COMPLETE : SFRAME_CORO_END_BAD_ARGUMENT;
    walk->native.given = NULL;
    walk->chain.end = SFRAME_CORO_END_COMPLETE;
    walk->shown.count = 0;
    walk->shown.chain_start = 0;
    walk->anchors.site_count = 0;
    walk->anchors.has_overflowed = false;
    walk->run = (struct run){0};
    walk->splices = !(is_open && options && (options->flags & SFRAME_CORO_NO_SPLICE));
    walk->wants_methods = false;
    walk->is_splicing = false;
    walk->is_joined = false;
    walk->is_fed = false;
    walk->awaits_feed = false;
    walk->splice_end = SFRAME_CORO_END_NONE;
    return is_open;
}

void sfc_walk_splice(struct walk *walk, struct chain chain)
{
    walk->chain = chain;
    walk->is_splicing = true;
    walk->ahead.upcoming.is_known = false;
}

/* Why this awaiter must not be shown here, if there is a reason. */
static enum sframe_coro_end check_awaiter(struct walk *walk, const struct awaiter *awaiter)
{
    if (awaiter->is_node &&
        sfc_look_for_return_address(&walk->ahead, &walk->native, &walk->space, awaiter->pc)) {
        walk->is_joined = awaiter->pc == walk->ahead.upcoming.site;
        return SFRAME_CORO_END_JOINED;
    }
    if (awaiter->coroutine == 0)
        return SFRAME_CORO_END_NONE;
    if (shown_since(&walk->shown, walk->shown.chain_start, awaiter->coroutine))
        return SFRAME_CORO_END_CYCLE;
    if (shown_has(&walk->shown, awaiter->coroutine))
        return SFRAME_CORO_END_JOINED;
    walk->is_joined = awaiter->coroutine == walk->ahead.upcoming.frame;
    return walk->is_joined ? SFRAME_CORO_END_JOINED : SFRAME_CORO_END_NONE;
}

static void end_splice(struct walk *walk)
{
    walk->is_splicing = false;
    if (!sframe_coro_end_is_loss(walk->splice_end))
        walk->splice_end = walk->chain.end;
}

static bool find_awaiter(struct walk *walk, struct awaiter *awaiter)
{
    if (!sfc_chain_next(&walk->chain, &walk->space, awaiter))
        return false;
    if (walk->space.trusts_links && awaiter->entry)
        sfc_trusted_chain_add(&walk->space, awaiter->entry);
    if (!walk->ahead.upcoming.is_known)
        sfc_look_for_coroutine(&walk->ahead, &walk->native, &walk->space);

    enum sframe_coro_end end = check_awaiter(walk, awaiter);

    if (end)
        walk->chain.end = end;
    return !end;
}

bool sfc_walk_next_awaiter(struct walk *walk, struct entry *entry)
{
    struct awaiter awaiter;

    if (!walk->is_splicing)
        return false;
    if (!find_awaiter(walk, &awaiter)) {
        end_splice(walk);
        return false;
    }
    if (awaiter.coroutine != 0)
        shown_add(&walk->shown, awaiter.coroutine);
    *entry = (struct entry){
        .pc = awaiter.pc,
        .coroutine = awaiter.coroutine,
        .kind = SFRAME_CORO_KIND_AWAITER,
        .marks = SFRAME_CORO_MARK_AWAITER | (awaiter.has_line ? 0 : SFRAME_CORO_MARK_NO_LINE),
    };
    return true;
}

/* A coroutine on the native stack. */
struct activation {
    uint64_t resume;
    uint64_t frame; /* 0 unless it is known, and still this coroutine's */
    uint8_t phase;
};

static struct chain chain_from(struct space *space, uint64_t resume, uint64_t frame)
{
    const struct coro_coroutine *coroutine = sfc_chain_coroutine(space, resume);
    struct chain chain = {.cycle_mark = frame};

    if (!coroutine)
        return chain_ended(SFRAME_CORO_END_UNKNOWN_TARGET);
    sfc_chain_leave(&chain, space, &space->module, coroutine, frame);
    return chain;
}

/* Code that GCC shares between running and destroying a coroutine is told apart by the index. */
static enum coro_phase phase_by_index(struct space *space, const struct activation *activation)
{
    const struct coro_coroutine *coroutine = sfc_chain_coroutine(space, activation->resume);
    uint64_t low_byte;

    if (activation->frame == 0 || !coroutine ||
        !space_read_linked(space, activation->frame + coroutine->index_offset, 1, 0, &low_byte))
        return CORO_PHASE_NONE;
    return low_byte % 2 == 0 ? CORO_PHASE_RUNNING : CORO_PHASE_NONE;
}

static struct activation find_activation(struct walk *walk, const struct site *site)
{
    struct activation activation = {
        .resume = walk->native.at.site + site->resume_offset,
        .phase = site->state.phase,
    };
    uint64_t frame;
    uint64_t resume;

    if (sfc_native_locate(&walk->native, &walk->space, site, site->state.frame, &frame) &&
        chain_read_word(&walk->space, frame, &resume) &&
        (resume == activation.resume || (resume == 0 && activation.phase == CORO_PHASE_FINISHING)))
        activation.frame = frame;
    if (activation.phase == CORO_PHASE_RUNNING_IF_EVEN)
        activation.phase = phase_by_index(&walk->space, &activation);
    return activation;
}

/* Whether a coroutine that has suspended, and has resumed an inner one inline, is to be hidden. */
static bool is_out_of_date(struct walk *walk, const struct activation *activation,
                           const struct chain *chain)
{
    bool is_awaiter =
        walk->is_joined && activation->phase == CORO_PHASE_SUSPENDING && activation->frame != 0;

    if (is_awaiter)
        return false;
    /* Whatever the phase: the table takes code for running wherever it cannot rule that out. */
    if (activation->frame != 0 && shown_has(&walk->shown, activation->frame))
        return true;
    if (activation->phase == CORO_PHASE_RUNNING)
        return false;
    /* It has resumed its own awaiter, and must not pass for that one's parent. */
    if (!chain->end && chain->target == CORO_TARGET_COROUTINE &&
        shown_has(&walk->shown, chain->pointer))
        return true;
    return walk->run.has_coroutine &&
           (activation->phase == CORO_PHASE_FINISHING || activation->frame == 0 ||
            walk->shown.count > SHOWN_CAPACITY);
}

/* Where a coroutine's own frame led nowhere, its anchor may know the way. */
static void splice_from_next_anchor(struct walk *walk, const struct activation *activation,
                                    struct entry *entry)
{
    struct chain task =
        sfc_look_for_anchor(&walk->ahead, &walk->native, &walk->space, &walk->anchors);
    uint64_t resume;

    if (task.end)
        return;
    if (task.target == CORO_TARGET_COROUTINE) {
        if (activation->frame != 0 || !chain_read_word(&walk->space, task.pointer, &resume) ||
            resume != activation->resume || shown_has(&walk->shown, task.pointer))
            return;
        entry->coroutine = task.pointer;
        shown_add(&walk->shown, task.pointer);
        sfc_walk_splice(walk, chain_from(&walk->space, resume, task.pointer));
    } else if (activation->phase == CORO_PHASE_RUNNING) {
        /* In the other phases the runtime is busy moving its top node. */
        sfc_walk_splice(walk, task);
    }
}

/* Whether its awaiters are to be left out, as it may have moved on since it resumed an inner one.
 */
static bool is_link_doubtful(const struct walk *walk, const struct activation *activation)
{
    if (activation->phase == CORO_PHASE_RUNNING || walk->is_joined)
        return false;
    /* If all that is left of the inner coroutines is a hand-over, nothing vouches for this link. */
    if (!walk->run.has_coroutine)
        return walk->run.saw_hand_over;
    /* It is starting a task, and will store itself as the awaiter once that has suspended. */
    return walk->run.may_be_stale || walk->chain.end != SFRAME_CORO_END_COMPLETE;
}

/* Returns false if the frame is hidden. Otherwise starts its splice, if it is to have one. */
static bool visit_coroutine(struct walk *walk, const struct activation *activation,
                            struct entry *entry)
{
    struct chain chain = chain_ended(SFRAME_CORO_END_NO_FRAME);

    if (activation->frame != 0)
        chain = chain_from(&walk->space, activation->resume, activation->frame);
    walk->run.may_be_stale |= activation->phase == CORO_PHASE_FINISHING;
    if (is_out_of_date(walk, activation, &chain))
        return false;

    bool has_doubtful_link = is_link_doubtful(walk, activation);

    /* If the innermost has suspended too, what it resumed may have left by a tail call, unseen. */
    walk->run.may_be_stale |= activation->phase != CORO_PHASE_RUNNING && !walk->run.has_coroutine;
    walk->run.has_coroutine = true;
    walk->is_joined = false;
    walk->shown.chain_start = walk->shown.count;
    if (activation->frame != 0)
        shown_add(&walk->shown, activation->frame);
    if (has_doubtful_link)
        return true;
    sfc_walk_splice(walk, chain);
    if (chain.end == SFRAME_CORO_END_NO_FRAME || chain.end == SFRAME_CORO_END_NO_LINK) {
        if (!walk->run.is_spliced)
            splice_from_next_anchor(walk, activation, entry);
    } else {
        walk->run.is_spliced = true;
    }
    if (!walk->chain.end)
        walk->run.is_spliced = true;
    return true;
}

/* Starts a splice at an anchor under which the tables showed no coroutine. */
static void splice_from_anchor(struct walk *walk, const struct site *site)
{
    struct chain task = sfc_anchor_find_task(&walk->space, &walk->native, site, &walk->anchors);
    uint64_t resume;

    if (task.end)
        return;
    walk->shown.chain_start = walk->shown.count;
    if (task.target == CORO_TARGET_COROUTINE) {
        /* After a hand-over, a task that the tables describe would have been seen if it ran. */
        if (walk->run.saw_hand_over || shown_has(&walk->shown, task.pointer) ||
            !chain_read_word(&walk->space, task.pointer, &resume) || resume == 0)
            return;
        shown_add(&walk->shown, task.pointer);
        task = chain_from(&walk->space, resume, task.pointer);
    }
    sfc_walk_splice(walk, task);
}

/* Returns false if a splice has to come first. */
static bool visit_anchor(struct walk *walk, const struct site *site)
{
    if (!walk->run.has_coroutine && !walk->run.is_spliced && !walk->native.at.is_exact) {
        walk->run.is_spliced = true;
        splice_from_anchor(walk, site);
        if (walk->is_splicing)
            return false;
    }
    sfc_anchor_pass(&walk->anchors, walk->native.at.site);
    walk->run = (struct run){0};
    return true;
}

static struct entry describe(const struct position *at, const struct site *site)
{
    uint8_t phase = site->state.phase;

    return (struct entry){
        .pc = position_pc(at),
        .sp = at->sp,
        .kind = phase == CORO_PHASE_NONE ? SFRAME_CORO_KIND_NATIVE : SFRAME_CORO_KIND_COROUTINE,
        .marks = (at->is_exact ? SFRAME_CORO_MARK_EXACT_PC : 0) |
                 (site_is_anchor(site) ? SFRAME_CORO_MARK_ANCHOR : 0),
        .method = site->method,
        .methods_available = site->methods_available,
    };
}

/* Returns whether the current native frame gave an entry. */
static bool visit_native(struct walk *walk, struct entry *entry)
{
    struct site site;
    struct activation activation = {.phase = CORO_PHASE_NONE};

    sfc_site_find(&walk->space, walk->native.at.site, walk->wants_methods, &site);
    if (walk->splices && site_is_anchor(&site) && !visit_anchor(walk, &site))
        return false;
    *entry = describe(&walk->native.at, &site);
    if (walk->splices && site.state.phase == CORO_PHASE_HANDING_OVER)
        activation.phase = CORO_PHASE_HANDING_OVER;
    else if (walk->splices && site.state.phase != CORO_PHASE_NONE)
        activation = find_activation(walk, &site);
    if (activation.phase != CORO_PHASE_NONE)
        entry->coroutine = activation.frame;
    else if (walk->splices)
        entry->kind = SFRAME_CORO_KIND_NATIVE;
    sfc_native_step(&walk->native, &walk->space, &site);
    walk->awaits_feed = walk->is_fed;
    if (activation.phase == CORO_PHASE_HANDING_OVER) {
        walk->run.saw_hand_over = true;
        return false;
    }
    return activation.phase == CORO_PHASE_NONE || visit_coroutine(walk, &activation, entry);
}

/* Does one piece of work, which may or may not give an entry. */
static bool try_next(struct walk *walk, struct entry *entry)
{
    if (walk->is_splicing)
        return sfc_walk_next_awaiter(walk, entry);
    return visit_native(walk, entry);
}

bool sfc_walk_next(struct walk *walk, struct entry *entry)
{
    while (!walk_is_over(walk)) {
        if (try_next(walk, entry))
            return true;
    }
    return false;
}

/* Lists what the fast paths can. Returns the marks that all of those frames have. */
static uint8_t collect_run(struct walk *walk, struct pc_list *list)
{
    if (!walk->is_splicing) {
        /* Passing hidden frames in bulk is safe once one has been noticed. */
        list->stops_at_hidden = !walk->run.saw_hand_over;
        if (!walk->is_fed)
            sfc_native_run_plain(&walk->native, &walk->space, list);
        return 0;
    }
    if (walk->space.trusts_links && walk->ahead.upcoming.is_known)
        sfc_trusted_chain_run(&walk->chain, walk->ahead.upcoming.frame, &walk->shown, list);
    return SFRAME_CORO_MARK_AWAITER;
}

void sfc_walk_collect(struct walk *walk, struct pc_list *list, uint8_t *marks)
{
    walk->wants_methods = false;
    while (list->next < list->end) {
        loose_word *first = list->next;
        uint8_t run_marks = collect_run(walk, list);
        struct entry entry;

        for (; marks && first < list->next; first++)
            *marks++ = run_marks;
        if (list->next == list->end || walk_is_over(walk))
            return;
        if (!try_next(walk, &entry))
            continue;
        *list->next++ = entry.pc;
        if (marks)
            *marks++ = entry.marks;
    }
}
