/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * For each wake this finds the resume points at which a coroutine can be waiting for it. Those get
 * a bit of their own, which the link's last step checks. So a link that is wrong, or whose handle
 * has gone stale, cuts the chain and shows no false frame.
 *
 * The weaker the fit, the more else is asked: that no other wake explains the point, or that the
 * waiting coroutine has itself created the waking one. A wake that the body makes always needs
 * that, or any coroutine that happens to set an event last would be taken for the waiter's child.
 */
#include "finish/infer/link/match.h"

#include <libiberty/libiberty.h>
#include <string.h>

#include "finish/infer/link/guards.h"
#include "finish/infer/link/route.h"

enum {
    KIND_BITS = 30,
    CHECK_IS_SILENT = 1, /* a value of CORO_STEP_CHECK: the word need not be a handle */
    MAX_OWN_STATUS = 2,  /* a coroutine may set one as low as this itself, on its way to the end */
};

enum admission {
    REFUSED,
    IF_CREATOR,
    WITH_OTHERS, /* if some other point is: this one's code is out of sight */
    ADMITTED,
};

struct claim {
    struct wake wake;
    uint32_t waker;
};

/* What a claim comes to. A posted value is first turned into the handles that it may lead to. */
struct match {
    struct claim claim;
    VECTOR(struct match *) readings;
    bool has_exact;
    bool has_explained;
    bool has_link;
    bool admits_some;    /* whoever has created the coroutine */
    bool is_chained;     /* some queue goes through the same member */
    uint8_t *admissions; /* one for each group */
    struct link link;    /* without its check */
    uint32_t kind;       /* its bit, once it has one */
};

void matcher_init(struct matcher *matcher, struct model *model)
{
    *matcher = (struct matcher){.model = model};
    VECTOR_FOR_EACH (coroutine, &model->coroutines) {
        VECTOR_PUSH(&matcher->first_point, matcher->group_of_point.count);
        VECTOR_FOR_EACH (wait, &coroutine->evidence.waits) {
            size_t group = interned_index(&matcher->distinct_waits, wait, sizeof *wait);

            if (group == matcher->groups.count)
                VECTOR_PUSH(&matcher->groups,
                            (struct wait_group){
                                .wait = interned_at(&matcher->distinct_waits, group, NULL)});
            VECTOR_PUSH(&matcher->group_of_point, group);
            matcher->has_relay |= wait_relays(wait);
        }
    }
}

static size_t group_of(const struct matcher *matcher, size_t coroutine, size_t point)
{
    return matcher->group_of_point.items[matcher->first_point.items[coroutine] + point];
}

static const struct wait_group *matcher_group(const struct matcher *matcher, size_t coroutine,
                                              size_t point)
{
    return &matcher->groups.items[group_of(matcher, coroutine, point)];
}

static struct match *match_for(struct matcher *matcher, const struct wake *wake, enum waker waker)
{
    struct claim claim = {*wake, waker};

    claim.wake.time = 0;

    size_t position = interned_index(&matcher->claims, &claim, sizeof claim);

    if (position < matcher->matches.count)
        return matcher->matches.items[position];

    struct match *match = XCNEW(struct match);

    match->claim = claim;
    VECTOR_PUSH(&matcher->matches, match);
    VECTOR_FOR_EACH (group, &matcher->groups) {
        if (wake->kind == WAKE_CALLS)
            break;
        match->has_exact |= fit_of(wake, waker, group->wait) == FIT_EXACT;
        match->is_chained |= wake->route.loads[0].offset == group->wait->chain_offset;
    }
    return match;
}

static void add_reading(struct matcher *matcher, struct match *match, const struct wake *wake)
{
    struct match *reading = match_for(matcher, wake, match->claim.waker);

    VECTOR_FOR_EACH (known, &match->readings) {
        if (*known == reading)
            return;
    }
    VECTOR_PUSH(&match->readings, reading);
}

/* A posted word is whatever some awaiter has stored there: a handle, a promise or a node. */
static void add_readings_by(struct matcher *matcher, struct match *match,
                            const struct handle_store *store)
{
    struct wake wake = match->claim.wake;
    enum fit fit = fit_of_slot(&wake.route, match->claim.waker, store);
    bool may_be_job = store->key_offset != NO_OFFSET || store->addend == FRAME_HEADER_SIZE;

    if (match->claim.waker == WAKER_UNSEEN && store->hop != NO_OFFSET)
        return;
    /* A call of a function pointer at the start of an object looks just like a resumption. */
    if (wake.kind == WAKE_RESUMES &&
        (store->hop == NO_OFFSET ||
         (match->has_exact && (store->key_offset != 0 || store->key_is_table))))
        return;
    wake.kind = WAKE_POSTS;
    wake.route.addend = 0;
    if (may_be_job && !wake.dequeues_other &&
        fit >= (match->claim.waker == WAKER_CALLBACK && store->hop != NO_OFFSET ? FIT_LOOSE
                                                                                : FIT_EXACT)) {
        struct wake job = wake;
        bool has_function = store->key_offset != NO_OFFSET && !store->key_is_table;

        job.kind = WAKE_CALLS;
        job.route.addend = store->key_offset == NO_OFFSET ? 0 : store->key_offset;
        job.call =
            (struct call_shape){has_function ? NO_OFFSET : ANY_SLOT, {.addend = -job.route.addend}};
        add_reading(matcher, match, &job);
    }
    if (fit != FIT_EXACT || (store->hop != NO_OFFSET && !route_add_load(&wake.route, store->hop)))
        return;
    wake.route.addend = -store->addend;
    wake.floor = store->hop == NO_OFFSET ? wake.floor : 0;
    add_reading(matcher, match, &wake);
}

static struct match *match_with_readings(struct matcher *matcher, const struct wake *wake,
                                         enum waker waker)
{
    struct match *match = match_for(matcher, wake, waker);

    if (match->readings.count > 0)
        return match;
    VECTOR_PUSH(&match->readings, match);
    VECTOR_FOR_EACH (group, &matcher->groups) {
        for (size_t i = 0; wake->kind != WAKE_CALLS && i < group->wait->store_count; i++)
            add_readings_by(matcher, match, &group->wait->stores[i]);
    }
    return match;
}

static bool keeps_handle_in_frame(const struct wait *wait)
{
    for (size_t i = 0; i < wait->store_count; i++) {
        if (wait->stores[i].place == PLACE_FRAME)
            return true;
    }
    return false;
}

/* A handle that is also kept in the waiter's own frame is there for some other wake. */
static bool explains(const struct wake *wake, const struct wait *wait)
{
    return fit_of(wake, WAKER_PROMISE, wait) == FIT_EXACT &&
           (wake->route.count > 1 || !keeps_handle_in_frame(wait));
}

bool matcher_explain(struct matcher *matcher, const struct wake *wake)
{
    struct match *match = match_with_readings(matcher, wake, WAKER_PROMISE);
    bool is_confirmed = false;

    VECTOR_FOR_EACH (entry, &match->readings) {
        struct match *reading = *entry;

        is_confirmed |= reading->has_exact;
        if (!reading->has_exact || reading->has_explained)
            continue;
        reading->has_explained = true;
        VECTOR_FOR_EACH (group, &matcher->groups) {
            if (!explains(&reading->claim.wake, group->wait))
                continue;
            group->is_explained = true;
            group->is_resumed |= reading->claim.wake.kind == WAKE_RESUMES;
            group->is_posted |= reading->claim.wake.kind == WAKE_POSTS;
        }
    }
    return is_confirmed;
}

/* Whether it does more with its handle than to join a global, or a queue. */
static bool may_await_a_coroutine(const struct wait *wait)
{
    for (size_t i = 0; i < wait->store_count && !wait->enqueues; i++) {
        if (wait->stores[i].place != PLACE_GLOBAL)
            return true;
    }
    return wait->escapes || !wait->is_seen;
}

static bool is_unexplained(const struct wait_group *group)
{
    const struct wait *wait = group->wait;

    return !group->is_explained && wait->is_seen &&
           (keeps_handle_in_frame(wait) || may_await_a_coroutine(wait));
}

bool matcher_has_unexplained(const struct matcher *matcher, const position_list *coroutines)
{
    if (!coroutines) {
        VECTOR_FOR_EACH (group, &matcher->groups) {
            if (is_unexplained(group))
                return true;
        }
        return false;
    }
    VECTOR_FOR_EACH (position, coroutines) {
        for (size_t i = 0; i < matcher->model->coroutines.items[*position].evidence.waits.count;
             i++) {
            if (is_unexplained(matcher_group(matcher, *position, i)))
                return true;
        }
    }
    return false;
}

static enum admission admit_for_promise(const struct match *match, const struct wait_group *group,
                                        enum fit fit)
{
    const struct wake *wake = &match->claim.wake;
    const struct wait *wait = group->wait;
    bool resumes = wake->kind == WAKE_RESUMES;

    /* Any pointer may be passed on, and may have the offset at which others keep a handle. */
    bool may_be_data = !resumes && group->is_resumed && !wake->is_repeated && !wake->updates_holder;

    if (fit == FIT_EXACT)
        return is_unrelated_slot(wake, wait) || may_be_data ? IF_CREATOR : ADMITTED;
    if (fit == FIT_LOOSE && wake->is_repeated && wait->enqueues && wake->route.count > 1)
        return ADMITTED;
    if ((!wait->is_seen || (wait->escapes && !group->is_explained)) && match->has_exact && !resumes)
        return WITH_OTHERS;
    if (!wait->is_seen && match->has_exact)
        return WITH_OTHERS;
    if (group->is_explained)
        return fit == FIT_LOOSE && resumes && !match->has_exact ? IF_CREATOR : REFUSED;
    if (fit == FIT_LOOSE && resumes && wake->route.count > 1 && !is_unrelated_slot(wake, wait))
        return ADMITTED;
    if (fit == FIT_NONE && resumes && (wait->escapes || !wait->is_seen))
        return (match->has_exact || !wait->is_seen) && wake->route.count == 1 ? ADMITTED
                                                                              : IF_CREATOR;
    return fit == FIT_NONE ? REFUSED : IF_CREATOR;
}

/* With one end to go by, a wait that has another explanation must leave no doubt of its own. */
static enum admission admit_for_unseen(const struct wake *wake, const struct wait_group *group,
                                       enum fit fit)
{
    if (group->wait->is_scheduled || group->wait->escapes || fit < FIT_LOOSE)
        return REFUSED;
    return !group->is_explained || wait_starts_child(group->wait, wake->route.loads[0].offset)
               ? IF_CREATOR
               : REFUSED;
}

/* A receiver in the frame can have the very offsets of some future's shared state. */
static bool may_await_a_callback(const struct wait_group *group)
{
    const struct wait *wait = group->wait;

    return !group->is_explained || wait->stores_code ||
           (keeps_handle_in_frame(wait) && !wait->enqueues);
}

static enum admission admit(const struct match *match, const struct wait_group *group)
{
    const struct wake *wake = &match->claim.wake;
    const struct wait *wait = group->wait;
    enum fit fit = fit_of(wake, match->claim.waker, wait);
    bool is_unseen = wake->kind == WAKE_RESUMES && (wait->escapes || !wait->is_seen);

    if (wake->dequeues_other && fit == FIT_NONE)
        return REFUSED;
    switch (match->claim.waker) {
    case WAKER_PROMISE:
        return admit_for_promise(match, group, fit);
    case WAKER_UNSEEN:
        return admit_for_unseen(wake, group, fit);
    case WAKER_BODY:
        return fit == FIT_EXACT || (!group->is_explained && (fit != FIT_NONE || is_unseen))
                   ? IF_CREATOR
                   : REFUSED;
    default:
        return may_await_a_callback(group) && (fit >= FIT_LOOSE || is_unseen) ? ADMITTED : REFUSED;
    }
}

/*
 * A guard is tested while the coroutine still runs, so it must not depend on what that has yet to
 * do. That is so if the awaiter sets the field, or if it is a flag that is clear until it is too
 * late.
 */
static bool holds_while_awaited(const struct matcher *matcher, const struct match *match,
                                const struct wake_guard *guard)
{
    const struct wake *wake = &match->claim.wake;
    const struct load_path *route = &wake->route;
    int level = guard->field.count;
    bool is_flag = guard->test.size == 1 || guard->test.operation == CORO_STEP_REFUSE_BITS;

    if (level < route->count && route_starts_with(route, &guard->field) &&
        guard->field.addend == route->loads[level].offset)
        return true; /* a tag in the pointer itself */
    if (guard->picks_first && level > 0)
        return true;
    if (guard_passes(guard, 0))
        return guard->is_early ? level > 0 && guard->is_overwritten
                               : is_flag || guard->is_overwritten;
    /* As in compare_exchange(NOBODY, index): only the first to finish wakes the awaiter. */
    if (guard->is_overwritten && level > 0 && guard->test.operation == CORO_STEP_REQUIRE &&
        guard->test.value > MAX_OWN_STATUS)
        return true;
    for (size_t i = 0; i < matcher->groups.count; i++) {
        if (match->admissions[i] != REFUSED &&
            wait_establishes(matcher->groups.items[i].wait, wake, guard))
            return true;
    }
    return false;
}

static void judge(const struct matcher *matcher, struct match *match)
{
    struct wake wake = match->claim.wake;

    if (match->admissions)
        return;
    match->admissions = XCNEWVEC(uint8_t, matcher->groups.count + 1);
    for (size_t i = 0; i < matcher->groups.count && wake.kind != WAKE_CALLS; i++) {
        match->admissions[i] = admit(match, &matcher->groups.items[i]);
        match->admits_some |= match->admissions[i] == ADMITTED;
    }
    wake.guard_count = 0;
    for (size_t i = 0; i < match->claim.wake.guard_count; i++) {
        if (holds_while_awaited(matcher, match, &match->claim.wake.guards[i]))
            wake.guards[wake.guard_count++] = match->claim.wake.guards[i];
    }
    match->has_link = !wake.lacks_guard && wake_to_link(&wake, &match->link);
}

/* Where there are more kinds than bits, some share one, and their checks are the weaker for it. */
static uint32_t kind_of(struct matcher *matcher, struct match *match)
{
    if (match->kind)
        return match->kind;
    match->kind = (uint32_t)CORO_WAIT_FIRST_KIND << matcher->kind_count++ % KIND_BITS;
    for (size_t i = 0; i < matcher->groups.count; i++) {
        if (match->admissions[i] >= WITH_OTHERS)
            matcher->groups.items[i].waits |= match->kind | CORO_WAIT_ANY;
    }
    return match->kind;
}

static bool admit_creators(struct matcher *matcher, struct match *match, struct claimant claimant)
{
    bool admits_some = false;

    VECTOR_FOR_EACH (position, claimant.creators) {
        struct coroutine *creator = &matcher->model->coroutines.items[*position];

        for (size_t i = 0; i < creator->evidence.waits.count; i++) {
            size_t group = group_of(matcher, *position, i);

            if (match->admissions[group] == REFUSED ||
                (claimant.has_link && matcher->groups.items[group].is_explained))
                continue;
            creator->points.items[i].waits |= kind_of(matcher, match) | CORO_WAIT_ANY;
            admits_some = true;
        }
    }
    return admits_some;
}

/* A creator that fills the member and also queues itself is there only for the record. */
static bool is_filled_in_passing(const struct matcher *matcher, const struct wake *wake,
                                 const position_list *creators)
{
    VECTOR_FOR_EACH (position, creators) {
        VECTOR_FOR_EACH (wait, &matcher->model->coroutines.items[*position].evidence.waits) {
            if (wait->is_scheduled && wait_starts_child(wait, wake->route.loads[0].offset))
                return true;
        }
    }
    return false;
}

/* The usual task. Readers are quickest at a link that has no step for its check. */
static bool is_plain(const struct match *match, struct claimant claimant)
{
    const struct wake *wake = &match->claim.wake;

    return claimant.waker == WAKER_PROMISE && wake->kind == WAKE_RESUMES &&
           wake->route.count == 1 && match->has_exact && !match->is_chained &&
           !claimant.frees_frame;
}

static void add_candidate(struct matcher *matcher, struct match *match, struct claimant claimant,
                          candidate_list *candidates)
{
    const struct wake *wake = &match->claim.wake;

    judge(matcher, match);
    if (!match->has_link || (claimant.waker == WAKER_UNSEEN && wake->kind == WAKE_CALLS))
        return;

    struct candidate candidate = {match->link, *wake, RANK_CALLBACK};
    bool by_creator = claimant.creators && admit_creators(matcher, match, claimant);
    bool is_promises = claimant.waker == WAKER_PROMISE;

    if (wake->kind != WAKE_CALLS) {
        struct coro_step check = {.operation = CORO_STEP_CHECK};
        bool is_handle = claimant.passes_on_handle
                             ? wake->route.count == 1 && wake->route.addend == 0
                             : is_promises && wake->kind == WAKE_RESUMES;
        bool is_admitted = match->admits_some || by_creator;

        /* With no awaiter in this module, there may still be one in another. */
        if (!is_admitted && (!is_handle || wake->dequeues_other))
            return;
        if (is_admitted)
            check.offset = (int32_t)(kind_of(matcher, match) |
                                     (is_promises && match->has_exact ? CORO_WAIT_NOT_STARTED : 0));
        if (wake->kind == WAKE_POSTS && !is_promises && claimant.waker != WAKER_UNSEEN)
            check.value = CHECK_IS_SILENT;
        if (!is_plain(match, claimant) && !link_append(&candidate.link, check))
            return;
        if (wake->route.count == 1) {
            matcher->member_kinds |= match->kind;
            matcher->may_have_jobs |=
                is_promises && wake->kind == WAKE_RESUMES && !claimant.also_posts;
        }
        candidate.rank = !is_admitted       ? RANK_FOREIGN
                         : !is_promises     ? RANK_BODY
                         : match->has_exact ? RANK_EXACT
                                            : RANK_LOOSE;
    }
    VECTOR_PUSH(candidates, candidate);
}

void matcher_add_candidates(struct matcher *matcher, const struct wake *wake,
                            struct claimant claimant, candidate_list *candidates)
{
    if (claimant.waker == WAKER_UNSEEN && is_filled_in_passing(matcher, wake, claimant.creators))
        return;

    struct match *match = match_with_readings(matcher, wake, claimant.waker);

    VECTOR_FOR_EACH (reading, &match->readings)
        add_candidate(matcher, *reading, claimant, candidates);
}

/* A job that has the next in its promise looks like a task, and the next may be posted. */
static uint32_t child_slot_of(const struct matcher *matcher, const struct resume_point *point)
{
    if (!matcher->may_have_jobs)
        return CORO_SLOT_UNCHECKED;
    if (point->awaited_at != 0)
        return point->awaited_at;
    return point->waits & matcher->member_kinds ? CORO_SLOT_UNCHECKED : CORO_SLOT_REFUSES;
}

void matcher_mark_points(const struct matcher *matcher)
{
    VECTOR_FOR_EACH (coroutine, &matcher->model->coroutines) {
        for (size_t i = 0; i < coroutine->points.count; i++) {
            const struct wait_group *group =
                i < coroutine->evidence.waits.count
                    ? matcher_group(matcher, coroutine - matcher->model->coroutines.items, i)
                    : NULL;
            uint32_t *waits = &coroutine->points.items[i].waits;

            *waits |= group ? group->waits : CORO_WAIT_ANY;
            if (group && group->wait->is_initial)
                *waits = 0;
            else if (group && (group->is_explained || may_await_a_coroutine(group->wait)))
                *waits |= CORO_WAIT_ANY;
            if (group && group->is_posted)
                coroutine->points.items[i].child_slot =
                    child_slot_of(matcher, &coroutine->points.items[i]);
        }
    }
}

void matcher_free(struct matcher *matcher)
{
    VECTOR_FOR_EACH (entry, &matcher->matches) {
        VECTOR_FREE(&(*entry)->readings);
        free((*entry)->admissions);
        free(*entry);
    }
    VECTOR_FREE(&matcher->matches);
    VECTOR_FREE(&matcher->groups);
    VECTOR_FREE(&matcher->group_of_point);
    VECTOR_FREE(&matcher->first_point);
    interned_free(&matcher->distinct_waits);
    interned_free(&matcher->claims);
}
