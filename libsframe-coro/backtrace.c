/* SPDX-License-Identifier: MIT */
/* sframe_coro_backtrace: the fast path alone if that reaches the end, and a whole walk if not. */
#include "libsframe-coro/entry.h"
#include "libsframe-coro/memory/scratch.h"
#include "libsframe-coro/native/replay.h"
#include "libsframe-coro/splice/walk.h"

_Static_assert(sizeof(struct walk) <= SCRATCH_SIZE, "it fits a scratch area");

/* How far the fast path got. */
struct progress {
    struct position at;
    struct replayed replayed;
    struct pc_list list;
};

static void finish_in(struct walk *walk, const struct caller *caller, struct progress *progress)
{
    sfc_walk_open(walk, NULL);
    sfc_native_start_caller(&walk->native, &walk->space, caller);
    walk->native.at = progress->at;
    walk->native.replayed = progress->replayed;
    sfc_walk_collect(walk, &progress->list, NULL);
}

OWN_FRAME static void finish_on_stack(const struct caller *caller, struct progress *progress)
{
    struct walk walk;

    finish_in(&walk, caller, progress);
}

static void finish(const struct caller *caller, struct progress *progress)
{
    struct walk *walk = sfc_scratch_take();

    if (!walk) {
        finish_on_stack(caller, progress);
        return;
    }
    finish_in(walk, caller, progress);
    sfc_scratch_return(walk);
}

int sfc_backtrace_from(void **pcs, int max, const struct caller *caller)
{
    if (max <= 0 || !pcs)
        return 0;

    loose_word *first = (loose_word *)pcs;
    struct progress progress;
    struct pc_list *list = &progress.list;

    progress.at = (struct position){.site = caller->pc, .sp = caller->sp, .fp = caller->fp};
    *list = (struct pc_list){.next = first, .end = first + max, .stops_at_hidden = true};
    progress.replayed.depth = 0;
    if (sfc_replay_expects_coroutine(&progress.at) ||
        (sfc_replay_run(&progress.at, &sfc_self_stack, list, &progress.replayed) != RUN_OUTERMOST &&
         list->next < list->end))
        finish(caller, &progress);
    return list->next - first;
}
