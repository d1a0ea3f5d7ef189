/* SPDX-License-Identifier: MIT */
/*
 * The frame is somewhere in writable memory, and the table says what it looks like. So if just one
 * thing there looks like that, it is the frame. If several do, none is taken.
 */
#include "libsframe-coro/splice/search.h"

#include "libsframe-coro/memory/self.h"
#include "libsframe-coro/memory/writable.h"
#include "libsframe-coro/splice/chain.h"

struct search {
    struct space *space;
    const struct coro_coroutine *coroutine;
    uint64_t wanted;        /* the word that every candidate has */
    uint64_t wanted_offset; /* and where */
    uint32_t indexes;
    struct stack_range inner_frames[2];
    uint64_t found;
};

static bool has_header(const struct search *search, uint64_t frame)
{
    struct space *space = search->space;
    uint64_t other;

    if (!sfc_space_read(space, frame + WORD_SIZE - search->wanted_offset, WORD_SIZE, 0, &other))
        return false;
    if (search->wanted_offset != 0)
        return other == 0;
    /* clang has a second destroy function, for frames that it did not allocate. */
    return other != search->wanted && module_holds_code(&space->module, other);
}

static bool fits(const struct search *search, uint64_t frame)
{
    const struct coro_coroutine *coroutine = search->coroutine;
    uint64_t index = 0;

    if (stack_range_holds(search->inner_frames[0], frame) ||
        stack_range_holds(search->inner_frames[1], frame) || !has_header(search, frame))
        return false;
    if (coroutine->index_size == 0)
        return true;
    return sfc_space_read(search->space, frame + coroutine->index_offset, coroutine->index_size, 0,
                          &index) &&
           (coro_search_bit(index) & search->indexes);
}

static bool search_page(void *context, uint64_t address, const uint64_t *words)
{
    struct search *search = context;

    for (size_t i = 0; i < SMALLEST_PAGE / WORD_SIZE; i++) {
        uint64_t frame = address + i * WORD_SIZE - search->wanted_offset;

        if (words[i] != search->wanted || !fits(search, frame))
            continue;
        if (search->found)
            return false;
        search->found = frame;
    }
    return true;
}

/* What the coroutine has called holds no frame of it, but may hold saved registers that seem to. */
static void find_inner_frames(struct search *search, uint64_t sp)
{
    struct stack_range thread = search->space->stack;
    struct stack_range signal = {0};

    if (stack_range_holds(thread, sp))
        search->inner_frames[0] = (struct stack_range){thread.low, sp};
    if (!search->space->target)
        signal = sfc_self_signal_stack();
    if (!stack_range_holds(signal, sp))
        search->inner_frames[1] = signal;
}

uint64_t sfc_search_frame(struct space *space, uint64_t resume, const struct site *site,
                          uint64_t sp)
{
    struct search search = {
        .space = space,
        .coroutine = sfc_chain_coroutine(space, resume),
        .wanted = resume,
        .indexes = site->frame.offset,
    };

    if (!search.coroutine || search.coroutine->index_size > WORD_SIZE ||
        !sfc_may_visit_writable(space))
        return 0;
    /* With its resume pointer null, the frame is known by its destroy pointer. */
    if (site->phase == CORO_PHASE_FINISHING) {
        search.wanted = module_coro_address(&space->module, search.coroutine->destroy);
        search.wanted_offset = WORD_SIZE;
    }
    find_inner_frames(&search, sp);
    return sfc_visit_writable(space, search_page, &search) ? search.found : 0;
}
