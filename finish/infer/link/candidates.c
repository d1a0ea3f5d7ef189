/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/infer/link/candidates.h"

#include <string.h>

#include "finish/infer/link/route.h"

static int compare_candidates(const void *left_item, const void *right_item)
{
    const struct candidate *left = left_item;
    const struct candidate *right = right_item;

    if (left->rank != right->rank)
        return (int)left->rank - (int)right->rank;
    if (left->wake.kind != right->wake.kind)
        return left->wake.kind - right->wake.kind;
    if (left->wake.route.count != right->wake.route.count)
        return left->wake.route.count - right->wake.route.count;
    return memcmp(&left->link, &right->link, sizeof left->link.steps);
}

static bool is_outdone(const struct candidate *candidate, const struct candidate *better)
{
    const struct load_path *route = &candidate->wake.route;

    if (link_equal(&candidate->link, &better->link))
        return true;
    if (candidate->rank == RANK_CALLBACK || candidate->rank == RANK_DOUBT)
        return false;
    /* It would get round the other's guards. */
    if (route_equal(route, &better->wake.route))
        return true;
    /* Beside a member that awaiters are seen to fill, another is the next job, or a child. */
    if (better->rank == RANK_EXACT && candidate->rank == RANK_LOOSE && route->count == 1)
        return true;
    return (candidate->rank == RANK_FOREIGN && better->rank < RANK_CALLBACK) ||
           route_is_further_down(route, &better->wake.route);
}

static bool ends_in_check(const struct link *link)
{
    return link->step_count > 0 && link->steps[link->step_count - 1].operation == CORO_STEP_CHECK;
}

/* Two wakes can come to the same steps. Then the link's check passes the awaiters of both. */
static void widen_check(struct link *link, const struct link *other)
{
    if (!ends_in_check(link) || link->step_count != other->step_count || !ends_in_check(other))
        return;

    size_t last = link->step_count - 1;

    if (memcmp(link->steps, other->steps, last * sizeof *link->steps) == 0)
        link->steps[last].offset |= other->steps[last].offset;
}

uint16_t candidates_to_link(struct model *model, candidate_list *candidates)
{
    struct candidate *chosen[CORO_MAX_ALTERNATIVES];
    size_t count = 0;
    uint16_t index = CORO_NO_LINK;

    VECTOR_SORT(candidates, compare_candidates);
    VECTOR_FOR_EACH (candidate, candidates) {
        bool is_needed = count < CORO_MAX_ALTERNATIVES;

        for (size_t i = 0; i < count && is_needed; i++) {
            is_needed = !is_outdone(candidate, chosen[i]);
            if (candidate->rank == chosen[i]->rank)
                widen_check(&chosen[i]->link, &candidate->link);
        }
        if (is_needed)
            chosen[count++] = candidate;
    }
    while (count > 0) {
        struct link link = chosen[--count]->link;

        /* Only a step can turn noop_coroutine into nothing, so that the next is tried. */
        if (index != CORO_NO_LINK && link.target == CORO_TARGET_COROUTINE && !ends_in_check(&link))
            link_append(&link, (struct coro_step){CORO_STEP_CHECK,
                                                  .offset = CORO_WAIT_ANY | CORO_WAIT_NOT_STARTED});
        link.otherwise = index;
        index = model_add_link(model, &link);
    }
    VECTOR_FREE(candidates);
    return index;
}
