/* SPDX-License-Identifier: MIT */
/* sframe_coro_backtrace: the fast path alone if that reaches the end, and a whole walk if not. */
#include "libsframe-coro/entry.h"
#include "libsframe-coro/memory/scratch.h"
#include "libsframe-coro/splice/walk.h"

_Static_assert(sizeof(struct walk) <= SCRATCH_SIZE, "it fits a scratch area");

static void finish_in(struct walk *walk, const struct caller *caller,
                      const struct position *reached, struct pc_list *list)
{
    sfc_walk_open(walk, NULL);
    sfc_native_start_caller(&walk->native, &walk->space, caller);
    walk->native.at = *reached;
    sfc_walk_collect(walk, list, NULL);
}

OWN_FRAME static void finish_on_stack(const struct caller *caller, const struct position *reached,
                                      struct pc_list *list)
{
    struct walk walk;

    finish_in(&walk, caller, reached, list);
}

static void finish(const struct caller *caller, const struct position *reached,
                   struct pc_list *list)
{
    struct walk *walk = sfc_scratch_take();

    if (!walk) {
        finish_on_stack(caller, reached, list);
        return;
    }
    finish_in(walk, caller, reached, list);
    sfc_scratch_return(walk);
}

int sfc_backtrace_from(void **pcs, int max, const struct caller *caller)
{
    if (max <= 0 || !pcs)
        return 0;

    loose_word *first = (loose_word *)pcs;
    struct pc_list list = {.next = first, .end = first + max, .stops_at_hidden = true};
    struct position at = {.site = caller->pc, .sp = caller->sp, .fp = caller->fp};

    if (!sfc_plain_run(&at, sfc_self_stack, &list) && list.next < list.end)
        finish(caller, &at, &list);
    return list.next - first;
}
