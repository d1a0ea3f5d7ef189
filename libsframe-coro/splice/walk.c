/* SPDX-License-Identifier: MIT */
/* Turns native frames and the ends of chains into the events of policy.h, and does as it says. */
#include "libsframe-coro/splice/walk.h"

#include "libsframe-coro/splice/cached-chain.h"
#include "libsframe-coro/splice/events.h"
#include "libsframe-coro/splice/search.h"

bool sfc_walk_open(struct walk *walk, const struct sframe_coro_options *options)
{
    bool is_open = sfc_space_open(&walk->space, options);

    walk->native.end = is_open ? SFRAME_CORO_END_COMPLETE : SFRAME_CORO_END_BAD_ARGUMENT;
    walk->native.given = NULL;
    walk->shown.filter = 0;
    walk->shown.count = 0;
    walk->shown.chain_start = 0;
    walk->anchors.site_count = 0;
    walk->anchors.has_overflowed = false;
    walk->state = (struct splice_state){0};
    walk->splices = !(is_open && options && (options->flags & SFRAME_CORO_NO_SPLICE));
    walk->is_splicing = false;
    walk->is_fed = false;
    walk->awaits_feed = false;
    walk->was_fed_before_resume = false;
    walk->splice_end = SFRAME_CORO_END_NONE;
    return is_open;
}

INLINE enum splice_action decide(struct walk *walk, enum splice_event_kind kind, unsigned facts)
{
    struct splice_decision next = splice_decide(walk->state, (struct splice_event){kind, facts});

    walk->state = next.state;
    return next.action;
}

/* A splice with no awaiter, so that the frame before it gets the reason. */
static void report_loss(struct walk *walk, enum sframe_coro_end end)
{
    walk->chain = chain_ended(end);
    walk_start_splice(walk);
}

INLINE void end_splice(struct walk *walk)
{
    const struct chain *chain = &walk->chain;

    walk->is_splicing = false;
    if (!end_is_loss(walk->splice_end))
        walk->splice_end = chain->end;
    decide(walk, event_of_splice_end(chain->end, chain->is_joined), 0);
    space_publish(&walk->space, false);
}

/* Why this awaiter must not be shown here, if there is a reason. */
static enum sframe_coro_end admit(struct walk *walk, const struct awaiter *awaiter)
{
    const struct upcoming *upcoming = &walk->ahead.upcoming;

    if (upcoming->inlined_call != 0 && awaiter->coroutine != upcoming->frame &&
        sfc_look_for_inlined(upcoming, &walk->space, awaiter->coroutine, &walk->chain))
        return SFRAME_CORO_END_JOINED;
    if (awaiter->coroutine != 0)
        return shown_admit(&walk->shown, awaiter->coroutine, upcoming->frame,
                           &walk->chain.is_joined);
    if (!awaiter->is_node ||
        !sfc_look_for_return_address(&walk->ahead, &walk->native, &walk->space, awaiter->pc))
        return SFRAME_CORO_END_NONE;
    walk->chain.is_joined = awaiter->pc == upcoming->site;
    return SFRAME_CORO_END_JOINED;
}

static struct entry awaiter_entry(uint64_t pc, uint64_t coroutine, bool has_line)
{
    return (struct entry){
        .pc = pc,
        .coroutine = coroutine,
        .kind = SFRAME_CORO_KIND_AWAITER,
        .marks = SFRAME_CORO_MARK_AWAITER | (has_line ? 0 : SFRAME_CORO_MARK_NO_LINE),
    };
}

OWN_FRAME static bool find_awaiter_in_tables(struct walk *walk, struct entry *entry)
{
    struct awaiter awaiter;

    if (!sfc_chain_next(&walk->chain, &walk->space, &awaiter)) {
        if (walk->chain.is_at_noop)
            sfc_cached_chain_add_noop(&walk->space, walk->chain.pointer);
        return false;
    }
    if (awaiter.entry)
        sfc_cached_chain_add(&walk->space, awaiter.entry, awaiter.point);

    enum sframe_coro_end end = admit(walk, &awaiter);

    if (end)
        walk->chain.end = end;
    *entry = awaiter_entry(awaiter.pc, awaiter.coroutine, awaiter.is_node || awaiter.point);
    return !end;
}

INLINE void look_ahead(struct walk *walk)
{
    if (native_rest_is_ordinary(&walk->native, &walk->space))
        walk->ahead.upcoming = (struct upcoming){.is_known = true};
    else
        sfc_look_for_coroutine(&walk->ahead, &walk->native, &walk->space);
}

INLINE void list_cached_awaiters(struct walk *walk, struct pc_list *list)
{
    if (walk->chain.end)
        return;
    if (!walk->ahead.upcoming.is_known)
        look_ahead(walk);
    if (walk->ahead.upcoming.inlined_call == 0)
        sfc_cached_chain_run(&walk->chain, &walk->space, walk->ahead.upcoming.frame, &walk->shown,
                             list);
}

INLINE bool take_uncached_awaiter(struct walk *walk, struct entry *entry)
{
    if (!walk->chain.end && find_awaiter_in_tables(walk, entry))
        return true;
    end_splice(walk);
    return false;
}

bool sfc_walk_next_awaiter(struct walk *walk, struct entry *entry)
{
    struct pc_list list = {.next = &entry->pc, .end = &entry->pc + 1};
    uint64_t frame = walk->chain.pointer;

    list_cached_awaiters(walk, &list);
    if (list.next < list.end)
        return take_uncached_awaiter(walk, entry);
    *entry = awaiter_entry(entry->pc, frame, true);
    return true;
}

/* Starts walk->chain at the awaiter of a coroutine. */
INLINE void leave_coroutine(struct walk *walk, uint64_t resume, uint64_t frame)
{
    struct space *space = &walk->space;

    if (sfc_cached_chain_leave(&walk->chain, space, resume, frame))
        return;

    const struct coro_coroutine *coroutine = sfc_chain_coroutine(space, resume);

    walk->chain = chain_ended(SFRAME_CORO_END_UNKNOWN_TARGET);
    if (!coroutine)
        return;
    sfc_cached_chain_add(space, coroutine, NULL);
    sfc_chain_leave(&walk->chain, space, coroutine, frame);
}

static void find_phase_by_index(struct space *space, struct activation *activation)
{
    uint64_t low_byte = 0;
    bool has_index =
        activation->frame != 0 &&
        sfc_cached_chain_index_byte(space, activation->resume, activation->frame, &low_byte);

    activation_settle_phase(activation, has_index, low_byte);
}

/* Ask before the frame is located, since that forgets the way back to the frames further in. */
INLINE bool may_have_resumed_unseen(struct walk *walk, unsigned flags)
{
    return may_have_resumed(flags, false) && is_first_coroutine(walk->state, walk->shown.count) &&
           may_have_resumed(flags,
                            sfc_look_back_for_resume(&walk->ahead, &walk->native, &walk->space,
                                                     walk->was_fed_before_resume));
}

INLINE struct activation find_activation(struct walk *walk, const struct site *site)
{
    struct space *space = &walk->space;
    unsigned flags = site_state_flags(site);
    struct activation activation = {
        .resume = site_resume(space, walk->native.at.site),
        .phase = site->phase,
        .has_moved_on = may_have_resumed_unseen(walk, flags),
    };
    uint64_t frame;
    uint64_t resume;

    if (sfc_native_locate(&walk->native, space, site, site->frame, &frame) &&
        chain_read_word(space, frame, &resume)) {
        activation_offer_frame(&activation, flags, frame, resume);
    } else if (site->frame.kind == CORO_LOCATION_SEARCH) {
        activation.frame = sfc_search_frame(space, activation.resume, site, walk->native.at.sp);
    }
    if (activation.phase == CORO_PHASE_RUNNING_IF_EVEN)
        find_phase_by_index(space, &activation);
    else if (activation.phase == CORO_PHASE_SUSPENDING)
        activation.has_moved_on |=
            sfc_look_at_index(space, site, walk->native.at.site, activation.frame);
    return activation;
}

/* Where a coroutine's own frame led nowhere, its anchor may know the way. */
OWN_FRAME static void leave_by_next_anchor(struct walk *walk, const struct activation *activation,
                                           struct entry *entry)
{
    struct chain task =
        sfc_look_for_anchor(&walk->ahead, &walk->native, &walk->space, &walk->anchors);
    uint64_t resume;

    if (chain_is_at_coroutine(&task)) {
        if (activation->frame != 0 || !chain_read_word(&walk->space, task.pointer, &resume) ||
            resume != activation->resume || shown_has(&walk->shown, task.pointer))
            return;
        entry->coroutine = task.pointer;
        shown_add(&walk->shown, task.pointer);
        leave_coroutine(walk, resume, task.pointer);
    } else if (!task.end && activation->phase == CORO_PHASE_RUNNING) {
        /* In the other phases the runtime is busy moving its top node. */
        walk->chain = task;
    }
}

/* Also starts walk->chain. */
static unsigned find_facts(struct walk *walk, const struct activation *activation)
{
    const struct shown *shown = &walk->shown;
    unsigned facts = shown->count > SHOWN_CAPACITY ? FACT_MAY_BE_SHOWN : 0;

    if (activation->frame == 0) {
        walk->chain = chain_ended(SFRAME_CORO_END_NO_FRAME);
        return facts;
    }
    leave_coroutine(walk, activation->resume, activation->frame);
    if (walk->chain.end != SFRAME_CORO_END_NO_LINK)
        facts |= FACT_HAS_LINK;
    if (shown_has(shown, activation->frame))
        facts |= FACT_IS_SHOWN;
    if (chain_is_at_coroutine(&walk->chain) && shown_has(shown, walk->chain.pointer))
        facts |= FACT_AWAITER_IS_SHOWN;
    return facts | FACT_HAS_FRAME;
}

/* Takes a frame that the native walk has just left. Returns false if it is hidden. */
static bool visit_coroutine(struct walk *walk, const struct activation *activation,
                            struct entry *entry)
{
    unsigned facts =
        find_facts(walk, activation) | (activation->has_moved_on ? FACT_HAS_MOVED_ON : 0);
    enum splice_action action = decide(walk, event_of_phase(activation->phase), facts);

    if (action == ACTION_HIDE)
        return false;
    entry->kind = SFRAME_CORO_KIND_COROUTINE;
    entry->coroutine = activation->frame;
    walk->shown.chain_start = walk->shown.count;
    if (activation->frame != 0)
        shown_add(&walk->shown, activation->frame);
    if (action == ACTION_DISTRUST_LINK)
        walk->chain = chain_ended(SFRAME_CORO_END_STALE_LINK);
    else if (action == ACTION_SPLICE_BY_ANCHOR)
        leave_by_next_anchor(walk, activation, entry);
    walk_start_splice(walk);
    return true;
}

/* Starts a splice at an anchor under which the tables showed no coroutine, if it has a task. */
OWN_FRAME static void splice_before_anchor(struct walk *walk, const struct site *site,
                                           enum splice_action action)
{
    struct chain *task = &walk->chain;
    uint64_t resume;

    *task = sfc_anchor_find_task(&walk->space, &walk->native, site, &walk->anchors);
    if (task->end)
        return;
    walk->shown.chain_start = walk->shown.count;
    if (task->target == CORO_TARGET_COROUTINE) {
        if (action == ACTION_SPLICE_NODES || shown_has(&walk->shown, task->pointer) ||
            !chain_read_word(&walk->space, task->pointer, &resume) || resume == 0)
            return;
        shown_add(&walk->shown, task->pointer);
        leave_coroutine(walk, resume, task->pointer);
    }
    walk_start_splice(walk);
}

/* Returns false if the anchor is to be visited again. */
static bool visit_anchor(struct walk *walk, const struct site *site)
{
    const struct position *at = &walk->native.at;
    enum splice_action action =
        decide(walk, at->is_exact ? EVENT_INTERRUPTED_ANCHOR : EVENT_ANCHOR, 0);

    if (action == ACTION_CONTINUE)
        sfc_anchor_pass(&walk->anchors, at->site);
    else
        splice_before_anchor(walk, site, action);
    return action == ACTION_CONTINUE;
}

INLINE void step(struct walk *walk, struct site *site)
{
    native_step(&walk->native, &walk->space, site);
    if (!walk->is_fed)
        return;
    walk->awaits_feed = true;
    walk->was_fed_before_resume =
        is_before_resume(site_state_flags(site), walk->was_fed_before_resume);
}

/* Returns whether a frame that is a coroutine or an anchor is shown now. */
OWN_FRAME static bool visit_special(struct walk *walk, struct site *site, struct entry *entry)
{
    if ((site->flags & SITE_ANCHOR) && !visit_anchor(walk, site))
        return false;
    if (site->phase == CORO_PHASE_NONE || site->phase == CORO_PHASE_HANDING_OVER) {
        step(walk, site);
        return site->phase == CORO_PHASE_NONE || decide(walk, EVENT_HAND_OVER, 0) != ACTION_HIDE;
    }

    struct activation activation = find_activation(walk, site);

    step(walk, site);
    if (activation.may_run)
        report_loss(walk, SFRAME_CORO_END_NO_FRAME);
    return activation.phase == CORO_PHASE_NONE || visit_coroutine(walk, &activation, entry);
}

/* Returns whether the current native frame gave an entry. */
INLINE bool visit_native(struct walk *walk, unsigned request, struct entry *entry)
{
    const struct position *at = &walk->native.at;
    struct site site;

    if (!native_find_site(&walk->native, &walk->space, request, &site))
        return false;
    *entry = (struct entry){
        .pc = position_pc(at),
        .sp = at->sp,
        .marks = (at->is_exact ? SFRAME_CORO_MARK_EXACT_PC : 0) |
                 (site.flags & SITE_ANCHOR ? SFRAME_CORO_MARK_ANCHOR : 0),
        .method = site.method,
        .methods_available = site.methods_available,
    };
    if (walk->splices && !site_is_ordinary(&site))
        return visit_special(walk, &site, entry);
    if (site.phase != CORO_PHASE_NONE)
        entry->kind = SFRAME_CORO_KIND_COROUTINE;
    step(walk, &site);
    return true;
}

bool sfc_walk_next(struct walk *walk, struct entry *entry)
{
    while (!walk_is_over(walk)) {
        if (walk->is_splicing ? sfc_walk_next_awaiter(walk, entry)
                              : visit_native(walk, REQUEST_DETAILED, entry))
            return true;
    }
    space_publish(&walk->space, !walk->is_fed);
    return false;
}

/* The two functions below list what they can by a fast path, and then look for one frame more. */
INLINE bool collect_awaiters(struct walk *walk, struct pc_list *list, struct entry *entry)
{
    list_cached_awaiters(walk, list);
    return list->next < list->end && take_uncached_awaiter(walk, entry);
}

INLINE bool collect_native(struct walk *walk, struct pc_list *list, struct entry *entry)
{
    /* Once the policy has seen anything, another hand-over makes no difference to it. */
    list->stops_at_hidden = !walk->splices || walk->state.inside == INSIDE_NOTHING;
    if (!walk->is_fed)
        native_run_plain(&walk->native, &walk->space, list);
    return list->next < list->end && !walk->native.end && visit_native(walk, 0, entry);
}

OWN_FRAME static void collect_by_policy(struct walk *walk, struct pc_list *list, uint8_t *marks)
{
    while (list->next < list->end && !walk_is_over(walk)) {
        loose_word *first = list->next;
        uint8_t run_marks = walk->is_splicing ? SFRAME_CORO_MARK_AWAITER : 0;
        struct entry entry;
        bool has_entry = walk->is_splicing ? collect_awaiters(walk, list, &entry)
                                           : collect_native(walk, list, &entry);

        for (; marks && first < list->next; first++)
            *marks++ = run_marks;
        if (!has_entry)
            continue;
        *list->next++ = entry.pc;
        if (marks)
            *marks++ = entry.marks;
    }
}

/*
 * A repeated stack with one coroutine, which runs, leaves the policy nothing to decide. This lists
 * all of such a walk, or leaves it as it was.
 */
static bool collect_lone_coroutine(struct walk *walk, struct pc_list *list, uint8_t *marks)
{
    struct native *native = &walk->native;
    struct space *space = &walk->space;
    struct pc_list own = {.next = list->next, .end = list->end};
    struct lone_coroutine lone;

    if (native->end || native->at.depth != 0 || !walk->splices || walk->is_fed ||
        !may_run_plain(space, &native->at) ||
        !sfc_replay_to_coroutine(native, &space->stack, &own, &lone))
        return false;

    const loose_word *awaiters = own.next;
    enum sframe_coro_end end = sfc_cached_chain_list_all(space, lone.resume, lone.frame, &own);
    const loose_word *beyond = own.next;

    if (!end || !sfc_replay_beyond_coroutine(native, &space->stack, &own, &lone))
        return false;
    for (const loose_word *pc = list->next; marks && pc < own.next; pc++)
        *marks++ = pc >= awaiters && pc < beyond ? SFRAME_CORO_MARK_AWAITER : 0;
    list->next = own.next;
    native->end = SFRAME_CORO_END_COMPLETE;
    walk->splice_end = end;
    return true;
}

void sfc_walk_collect(struct walk *walk, struct pc_list *list, uint8_t *marks)
{
    space_allow_guard(&walk->space, true);
    if (!collect_lone_coroutine(walk, list, marks))
        collect_by_policy(walk, list, marks);
    space_publish(&walk->space, walk_is_over(walk) && !walk->is_fed);
}
