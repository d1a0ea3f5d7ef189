/* SPDX-License-Identifier: MIT */
/* The logical stack: the native walk, with each running coroutine's awaiters spliced in. */
#ifndef SPLICE_WALK_H
#define SPLICE_WALK_H

#include "libsframe-coro/splice/look-ahead.h"
#include "libsframe-coro/splice/shown.h"

/* One frame of the result: struct sframe_coro_frame, in less room. */
struct entry {
    uint64_t pc;
    uint64_t sp;
    uint64_t coroutine;
    uint8_t kind;
    uint8_t marks;
    uint8_t method;
    uint8_t methods_available;
};

/* What has happened since the last anchor, or since the start. */
struct run {
    bool has_coroutine;
    bool is_spliced;
    bool saw_hand_over;
    bool may_be_stale; /* frames in await_suspend from here on may be left from old awaits */
};

struct walk {
    struct space space;
    struct native native;
    struct chain chain;
    struct shown shown;
    struct anchors_passed anchors;
    struct look_ahead ahead;
    struct run run;
    bool splices;
    bool wants_methods;
    bool is_splicing; /* the chain's end has not been noted yet */
    bool is_joined;   /* the last splice ended before the upcoming coroutine */
    /* The caller supplies native frames, and the one at `native` is not among them yet. */
    bool is_fed;
    bool awaits_feed;
    uint8_t splice_end; /* as sframe_coro_splice_end gives it */
};

/* Everything but walk->native, which is left at its end. False if the options make no sense. */
bool sfc_walk_open(struct walk *walk, const struct sframe_coro_options *options);

static inline bool walk_is_over(const struct walk *walk)
{
    return !walk->is_splicing && (walk->native.end || walk->awaits_feed);
}

/* The next frame, if there is one. */
bool sfc_walk_next(struct walk *walk, struct entry *entry);

/* The next frame, if it continues the current splice. */
bool sfc_walk_next_awaiter(struct walk *walk, struct entry *entry);

/* Lists frames until the list is full, by the fast paths where it can. `marks` may be NULL. */
void sfc_walk_collect(struct walk *walk, struct pc_list *list, uint8_t *marks);

/* Splices this chain in next. */
void sfc_walk_splice(struct walk *walk, struct chain chain);

#endif
