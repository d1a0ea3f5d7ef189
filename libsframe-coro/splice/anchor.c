/* SPDX-License-Identifier: MIT */
/* Follows an anchor's entry: from its origin to its own root, to the task, and down to the leaf. */
#include "libsframe-coro/splice/anchor.h"

enum {
    MAX_NESTED_ROOTS = 1024,
    MAX_DESCENT = 1 << 20,
    /* glibc's vector of TLS blocks has two words for each module, and its length before them. */
    DTV_ENTRY_SIZE = 2 * sizeof(uint64_t),
};

void sfc_anchor_pass(struct anchors_passed *passed, uint64_t site)
{
    unsigned index = 0;

    while (index < passed->site_count && passed->sites[index] != site)
        index++;
    if (index == MAX_ANCHORS_PASSED) {
        passed->has_overflowed = true;
        return;
    }
    if (index == passed->site_count) {
        passed->sites[passed->site_count++] = site;
        passed->counts[index] = 0;
    }
    if (++passed->counts[index] > MAX_NESTED_ROOTS)
        passed->has_overflowed = true;
}

/* The entry for the anchor at a site, in the table of space->module. */
static const struct coro_anchor *find_entry(struct space *space, uint64_t site)
{
    const struct module *module = sfc_space_module(space, site - 1);

    if (!module || !module->coro.header)
        return NULL;

    const struct coro_state *state =
        sfc_coro_find_state(&module->coro, site - 1 - module->bias, NULL);

    return state ? coro_table_anchor(&module->coro, state->anchor) : NULL;
}

/* What __tls_get_addr gives for the tls_index at an address, if the block is there already. */
static bool find_dynamic_tls(struct space *space, uint64_t thread, uint64_t tls_index,
                             uint64_t *address)
{
    uint64_t id;
    uint64_t offset;
    uint64_t vector;
    uint64_t length;
    uint64_t block;

    if (!space_read_word(space, tls_index, &id) ||
        !space_read_word(space, tls_index + sizeof id, &offset) ||
        !space_read_word(space, thread + space->arch->dtv_from_thread_pointer, &vector) ||
        !space_read_word(space, vector - DTV_ENTRY_SIZE, &length) || id == 0 || id > length ||
        !space_read_word(space, vector + id * DTV_ENTRY_SIZE, &block))
        return false;
    *address = block + offset;
    return block != 0 && block != UINT64_MAX;
}

static bool find_thread_local(struct space *space, const struct coro_anchor *anchor,
                              uint64_t address, uint64_t *pointer)
{
    uint64_t thread;
    uint64_t offset = 0;

    if (!sfc_space_thread_pointer(space, &thread))
        return false;
    if (anchor->origin == CORO_ORIGIN_TLS_SLOT && !space_read_word(space, address, &offset))
        return false;
    *pointer = thread + offset;
    if (anchor->origin == CORO_ORIGIN_TLS_MODULE &&
        !find_dynamic_tls(space, thread, address, pointer))
        return false;
    *pointer += anchor->tls_offset;
    /* A TLS descriptor's second word may be no offset at all, even where links are trusted. */
    return !space->trusts_links || anchor->origin == CORO_ORIGIN_TLS_FIXED ||
           space_read_word(space, *pointer, &offset);
}

/* The first pointer of an anchor of space->module, unless that is in the anchor's own frame. */
static bool find_shared_origin(struct space *space, const struct coro_anchor *anchor,
                               uint64_t *pointer)
{
    uint64_t address = anchor->address + space->module.bias;
    uint64_t key;

    switch (anchor->origin) {
    case CORO_ORIGIN_GLOBAL:
        *pointer = address;
        return true;
    case CORO_ORIGIN_TLS_FIXED:
    case CORO_ORIGIN_TLS_SLOT:
    case CORO_ORIGIN_TLS_MODULE:
        return find_thread_local(space, anchor, address, pointer);
    case CORO_ORIGIN_PTHREAD_KEY:
        return sfc_space_read(space, address, sizeof(uint32_t), 0, &key) && key != UINT32_MAX &&
               sfc_space_thread_specific(space, key, pointer);
    default:
        return false;
    }
}

/* How many of the anchors passed keep their roots at this origin. */
static unsigned count_sharers(struct space *space, const struct anchors_passed *passed,
                              uint64_t origin)
{
    unsigned count = 0;

    for (unsigned index = 0; index < passed->site_count; index++) {
        const struct coro_anchor *anchor = find_entry(space, passed->sites[index]);
        uint64_t other;

        if (anchor && find_shared_origin(space, anchor, &other) && other == origin)
            count += passed->counts[index];
    }
    return count;
}

static void follow(struct chain *chain, struct space *space, uint16_t link)
{
    if (!chain->end && link != CORO_NO_LINK)
        sfc_chain_follow(chain, space, link, chain->pointer);
}

static void next_root(struct chain *chain, struct space *space, const struct coro_anchor *anchor)
{
    if (anchor->next_root_link == CORO_NO_LINK)
        chain->end = SFRAME_CORO_END_NO_LINK;
    follow(chain, space, anchor->next_root_link);
}

/* Goes from the newest root to the one whose stop frame is in `frame`. */
static void seek_stop_frame(struct chain *chain, struct space *space,
                            const struct coro_anchor *anchor, struct stack_range frame)
{
    for (unsigned tried = 0; tried < MAX_NESTED_ROOTS && !chain->end; tried++) {
        uint64_t stop;

        if (!chain_read_word(space, chain->pointer + anchor->stop_frame_offset, &stop))
            chain->end = SFRAME_CORO_END_UNREADABLE;
        else if (stop >= frame.low && stop < frame.high)
            return;
        else
            next_root(chain, space, anchor);
    }
    /* The anchor has not pushed its root yet, or has popped it. */
    chain->end = SFRAME_CORO_END_NO_FRAME;
}

/* Moves from a coroutine to its child or its awaiter. False if no table describes it. */
static bool follow_from(struct chain *chain, struct space *space, uint64_t frame, bool downward)
{
    uint64_t resume;
    const struct coro_coroutine *coroutine =
        chain_read_word(space, frame, &resume) ? sfc_chain_coroutine(space, resume) : NULL;

    if (!coroutine)
        return false;
    if (downward)
        sfc_chain_follow(chain, space, coroutine->child_link, frame);
    else
        sfc_chain_leave(chain, space, coroutine, frame);
    return true;
}

/* A link to a child may outlive it, so a child counts only while it links back. */
static void descend(struct chain *chain, struct space *space)
{
    while (!chain->end && chain->length < MAX_DESCENT) {
        struct chain down = {0};
        struct chain up = {0};

        if (!chain_count(chain))
            chain->end = SFRAME_CORO_END_CYCLE;
        else if (!follow_from(&down, space, chain->pointer, true) || down.end ||
                 down.target != CORO_TARGET_COROUTINE ||
                 !follow_from(&up, space, down.pointer, false) || up.end ||
                 up.pointer != chain->pointer)
            break;
        else
            chain->pointer = down.pointer;
    }
    chain->length = 0;
    chain->cycle_mark = 0;
}

/* `frame` is the anchor's own native frame, if its entry has a stop frame. */
OWN_FRAME static struct chain follow_origin(struct space *space, uint64_t site, uint64_t origin,
                                            struct stack_range frame, unsigned sharers)
{
    /* Afresh, since the caller may have been to other modules. */
    const struct coro_anchor *anchor = find_entry(space, site);
    struct chain chain = chain_at(origin);

    if (!anchor)
        return chain_ended(SFRAME_CORO_END_BAD_TABLE);
    follow(&chain, space, anchor->root_link);
    if (anchor->flags & CORO_ANCHOR_HAS_STOP_FRAME)
        seek_stop_frame(&chain, space, anchor, frame);
    while (sharers-- > 0 && !chain.end)
        next_root(&chain, space, anchor);
    follow(&chain, space, anchor->task_link);
    if ((anchor->flags & CORO_ANCHOR_DESCENDS) && chain.target == CORO_TARGET_COROUTINE)
        descend(&chain, space);
    return chain;
}

struct chain sfc_anchor_find_task(struct space *space, struct native *native,
                                  const struct site *site, const struct anchors_passed *passed)
{
    const struct coro_anchor *anchor = find_entry(space, native->at.site);
    struct stack_range frame = {.low = native->at.sp};
    uint64_t origin;
    unsigned sharers = 0;

    if (!anchor || anchor->origin == CORO_ORIGIN_NONE)
        return chain_ended(SFRAME_CORO_END_NO_LINK);

    bool is_shared = anchor->origin != CORO_ORIGIN_LOCATION;
    bool has_origin = is_shared ? find_shared_origin(space, anchor, &origin)
                                : sfc_native_locate(native, space, site, anchor->location, &origin);

    if (!has_origin || origin == 0)
        return chain_ended(SFRAME_CORO_END_NO_FRAME);
    if (anchor->flags & CORO_ANCHOR_HAS_STOP_FRAME) {
        if (!sfc_native_cfa(native, space, site, &frame.high))
            return chain_ended(SFRAME_CORO_END_NO_FRAME);
    } else if (is_shared) {
        if (passed->has_overflowed)
            return chain_ended(SFRAME_CORO_END_NO_FRAME);
        sharers = count_sharers(space, passed, origin);
    }
    return follow_origin(space, native->at.site, origin, frame, sharers);
}
