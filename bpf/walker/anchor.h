/* SPDX-License-Identifier: MIT */
/* From an anchor to the task that runs under it, as the reader's splice/anchor.c goes. */
#ifndef BPF_WALKER_ANCHOR_H
#define BPF_WALKER_ANCHOR_H

#include "bpf/walker/chain.h"

enum {
    SFC_NESTED_ROOTS_MAX = 1024,
    /* glibc on x86-64, from the thread pointer: */
    SFC_DTV_OFFSET = 8,
    SFC_FIRST_KEY_BLOCK_OFFSET = 0x310,
    SFC_KEY_BLOCKS_OFFSET = 0x510,
    SFC_KEY_BLOCKS = 32,
    SFC_KEYS_PER_BLOCK = 32,
    SFC_PAIR_SIZE = 16, /* of an entry of the DTV, or of a block of keys */
};

/* The word at an address, or 0 if it is unreadable. */
SFC_INLINE uint64_t sfc_word_at(struct sfc_walk *walk, uint64_t address)
{
    return sfc_read_word(walk, address) ? walk->word : 0;
}

/* What __tls_get_addr gives for the tls_index at an address, if the block is there already. */
SFC_INLINE uint64_t sfc_dynamic_tls(struct sfc_walk *walk, uint64_t thread, uint64_t tls_index)
{
    uint64_t id = sfc_word_at(walk, tls_index);
    uint64_t vector = sfc_word_at(walk, thread + SFC_DTV_OFFSET);

    if (id == 0 || id > sfc_word_at(walk, vector - SFC_PAIR_SIZE))
        return 0;

    uint64_t block = sfc_word_at(walk, vector + id * SFC_PAIR_SIZE);

    if (block == 0 || block == UINT64_MAX || !sfc_read_word(walk, tls_index + sizeof id))
        return 0;
    return block + walk->word;
}

/* The first block lies in the thread's own struct, which confirms that this is glibc's layout. */
SFC_INLINE uint64_t sfc_thread_specific(struct sfc_walk *walk, uint64_t thread, uint64_t key)
{
    uint64_t blocks = thread + SFC_KEY_BLOCKS_OFFSET;

    if (key >= SFC_KEY_BLOCKS * SFC_KEYS_PER_BLOCK ||
        sfc_word_at(walk, blocks) != thread + SFC_FIRST_KEY_BLOCK_OFFSET)
        return 0;

    uint64_t block = sfc_word_at(walk, blocks + key / SFC_KEYS_PER_BLOCK * sizeof block);

    return block ? sfc_word_at(walk, block + key % SFC_KEYS_PER_BLOCK * SFC_PAIR_SIZE + sizeof key)
                 : 0;
}

/* The first pointer of an anchor of the last module used, unless that is in its own frame; or 0. */
SFC_GLOBAL uint64_t sfc_shared_origin(struct sfc_walk *walk, uint32_t index)
{
    if (!walk)
        return 0;

    const struct coro_anchor *anchor = SFC_ENTRY(walk, SFC_ANCHORS, struct coro_anchor, index);

    if (!anchor)
        return 0;

    const struct sfc_module *module = sfc_module(walk);
    uint64_t address = anchor->address - module->file.lowest_address + module->start;
    uint64_t thread = sfc_task()->thread.fsbase;
    uint64_t block;

    switch (anchor->origin) {
    case CORO_ORIGIN_GLOBAL:
        return address;
    case CORO_ORIGIN_TLS_FIXED:
        return thread + anchor->tls_offset;
    case CORO_ORIGIN_TLS_SLOT:
        return sfc_read_word(walk, address) ? thread + walk->word + anchor->tls_offset : 0;
    case CORO_ORIGIN_TLS_MODULE:
        block = sfc_dynamic_tls(walk, thread, address);
        return block ? block + anchor->tls_offset : 0;
    case CORO_ORIGIN_PTHREAD_KEY:
        return sfc_read(walk, address, sizeof(uint32_t))
                   ? sfc_thread_specific(walk, thread, walk->word)
                   : 0;
    default:
        return 0;
    }
}

struct sfc_root_search {
    struct sfc_walk *walk;
    const struct sfc_native *native;
    const struct coro_anchor *anchor;
};

SFC_INLINE void sfc_follow_task(struct sfc_walk *walk, uint16_t link)
{
    if (!walk->task.end && link != CORO_NO_LINK)
        sfc_follow(walk, &walk->task, link, walk->task.pointer);
}

SFC_INLINE long sfc_next_root(struct sfc_walk *walk, const struct coro_anchor *anchor)
{
    if (anchor->next_root_link == CORO_NO_LINK)
        walk->task.end = SFRAME_CORO_END_NO_LINK;
    sfc_follow_task(walk, anchor->next_root_link);
    return walk->task.end ? SFC_STOP : SFC_GO_ON;
}

/* Stops at the root whose stop frame is in the anchor's own. */
static long sfc_seek_stop_frame(uint32_t tried, const struct sfc_root_search *search)
{
    struct sfc_walk *walk = search->walk;

    if (tried == SFC_NESTED_ROOTS_MAX ||
        !sfc_read_word(walk, walk->task.pointer + search->anchor->stop_frame_offset)) {
        walk->task.end = SFRAME_CORO_END_NO_FRAME;
        return SFC_STOP;
    }
    if (walk->word >= search->native->sp && walk->word < search->native->cfa)
        return SFC_STOP;
    return sfc_next_root(walk, search->anchor);
}

/* Each anchor further in that has the same origin has pushed a root that hides this one's. */
static long sfc_skip_inner_root(uint32_t index, const struct sfc_root_search *search)
{
    const struct sfc_native *inner = sfc_native_at(search->walk, index);

    if (!inner || !(inner->flags & SFC_ANCHOR) || inner->origin != search->native->origin)
        return SFC_GO_ON;
    return sfc_next_root(search->walk, search->anchor);
}

/* Starts walk->ahead at a coroutine's child or its awaiter. False if there is none. */
SFC_INLINE bool sfc_follow_from(struct sfc_walk *walk, uint64_t frame, bool downward)
{
    const struct coro_coroutine *coroutine =
        sfc_read_word(walk, frame) ? sfc_coroutine(walk, walk->word) : NULL;

    if (!coroutine)
        return false;
    sfc_follow(walk, &walk->ahead, downward ? coroutine->child_link : coroutine->link, frame);
    return !walk->ahead.end;
}

/* A link to a child may outlive it, so a child counts only while it links back. */
static long sfc_descend(uint32_t depth, const struct sfc_root_search *search)
{
    struct sfc_walk *walk = search->walk;
    struct sfc_chain *task = &walk->task;

    (void)depth;
    if (!sfc_count_hop(task)) {
        task->end = SFRAME_CORO_END_CYCLE;
        return SFC_STOP;
    }
    if (!sfc_follow_from(walk, task->pointer, true) || walk->ahead.target != CORO_TARGET_COROUTINE)
        return SFC_STOP;

    uint64_t child = walk->ahead.pointer;

    if (!sfc_follow_from(walk, child, false) || walk->ahead.pointer != task->pointer)
        return SFC_STOP;
    task->pointer = child;
    return SFC_GO_ON;
}

/* Starts walk->task at the innermost task of the anchor that is this native frame. */
SFC_GLOBAL int sfc_find_task(struct sfc_walk *walk, uint32_t index)
{
    if (!walk)
        return 0;

    struct sfc_chain *task = &walk->task;
    const struct sfc_native *native = sfc_native_at(walk, index);

    sfc_end_chain(task, SFRAME_CORO_END_NO_FRAME);
    if (!native || native->origin == 0 || !sfc_select(walk, native->site - 1))
        return 0;

    const struct coro_anchor *anchor =
        SFC_ENTRY(walk, SFC_ANCHORS, struct coro_anchor, native->anchor);
    struct sfc_root_search search = {walk, native, anchor};

    if (!anchor)
        return 0;
    task->end = SFRAME_CORO_END_NONE;
    task->pointer = native->origin;
    sfc_follow_task(walk, anchor->root_link);
    if (task->end)
        return 0;
    if (anchor->flags & CORO_ANCHOR_HAS_STOP_FRAME)
        bpf_loop(SFC_NESTED_ROOTS_MAX + 1, sfc_seek_stop_frame, &search, 0);
    else if (anchor->origin != CORO_ORIGIN_LOCATION)
        bpf_loop(index, sfc_skip_inner_root, &search, 0);
    sfc_follow_task(walk, anchor->task_link);
    if (!(anchor->flags & CORO_ANCHOR_DESCENDS) || !sfc_is_at_coroutine(task))
        return 0;
    bpf_loop(SFC_WORK_MAX, sfc_descend, &search, 0);
    task->length = 0;
    task->cycle_mark = 0;
    /* A task on the way down is not the one that runs. */
    if (walk->work > SFC_WORK_MAX)
        task->end = SFRAME_CORO_END_LIMIT;
    return 0;
}

#endif
