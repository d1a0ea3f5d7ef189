/* SPDX-License-Identifier: MIT */
/* The public cursor: checks arguments, and presents a walk. */
#include "libsframe-coro/entry.h"
#include "libsframe-coro/splice/walk.h"

#include <stdalign.h>

/* It holds no pointer into itself between calls, so a caller may copy it. */
struct __attribute__((may_alias)) cursor {
    struct walk walk;
    struct given_registers given;
    /* An awaiter, found early to learn whether the frame before it was the splice's last. */
    struct entry queued;
    bool has_queued;
    bool is_at_limit;
    bool is_task;
};

_Static_assert(sizeof(struct cursor) <= sizeof(struct sframe_coro_cursor), "a cursor fits");
_Static_assert(alignof(struct cursor) <= alignof(struct sframe_coro_cursor), "it is aligned");

/* A cursor that is null, or all zero, has never been started. */
static bool is_open(const struct cursor *cursor)
{
    return cursor && cursor->walk.space.arch;
}

INLINE struct cursor *enter(struct sframe_coro_cursor *opaque)
{
    struct cursor *cursor = (struct cursor *)opaque;

    if (!is_open(cursor))
        return NULL;
    if (cursor->walk.native.given)
        cursor->walk.native.given = &cursor->given;
    cursor->is_at_limit = false;
    space_allow_guard(&cursor->walk.space, false);
    return cursor;
}

INLINE struct cursor *open_cursor(struct sframe_coro_cursor *opaque,
                                  const struct sframe_coro_options *options)
{
    struct cursor *cursor = (struct cursor *)opaque;

    if (!cursor)
        return NULL;
    cursor->has_queued = false;
    cursor->is_at_limit = false;
    cursor->is_task = false;
    return sfc_walk_open(&cursor->walk, options) ? cursor : NULL;
}

static bool refuse(struct cursor *cursor)
{
    if (cursor)
        cursor->walk.native.end = SFRAME_CORO_END_BAD_ARGUMENT;
    return false;
}

bool sfc_start_from(struct sframe_coro_cursor *opaque, const struct sframe_coro_options *options,
                    const struct caller *caller)
{
    struct cursor *cursor = open_cursor(opaque, options);

    if (!cursor || cursor->walk.space.target)
        return refuse(cursor);
    sfc_native_start_caller(&cursor->walk.native, &cursor->walk.space, caller);
    return true;
}

bool sframe_coro_start_context(struct sframe_coro_cursor *opaque,
                               const struct sframe_coro_options *options, const void *ucontext)
{
    struct cursor *cursor = open_cursor(opaque, options);
    uint64_t context = (uintptr_t)ucontext;

    if (!cursor || cursor->walk.space.target || !ucontext)
        return refuse(cursor);
    cursor->given.known = UINT32_MAX;
    for (unsigned number = 0; number < HOST_ARCH.register_count; number++)
        cursor->given.value[number] = load_word(context + HOST_ARCH.context_registers[number]);
    return sfc_native_start_given(&cursor->walk.native, &cursor->walk.space,
                                  load_word(context + HOST_ARCH.context_pc), true, &cursor->given);
}

static bool take_registers(struct cursor *cursor, const struct sframe_coro_registers *registers)
{
    if (!cursor || !registers || registers->size < sizeof *registers)
        return refuse(cursor);
    cursor->given.known = registers->known;
    for (unsigned number = 0; number < RULE_REGISTER_LIMIT; number++)
        cursor->given.value[number] = registers->known >> number & 1 ? registers->value[number] : 0;
    return sfc_native_start_given(&cursor->walk.native, &cursor->walk.space, registers->pc,
                                  registers->marks & SFRAME_CORO_MARK_EXACT_PC, &cursor->given) ||
           refuse(cursor);
}

bool sframe_coro_start_registers(struct sframe_coro_cursor *opaque,
                                 const struct sframe_coro_options *options,
                                 const struct sframe_coro_registers *registers)
{
    return take_registers(open_cursor(opaque, options), registers);
}

bool sframe_coro_start_task(struct sframe_coro_cursor *opaque,
                            const struct sframe_coro_options *options, uint64_t coroutine)
{
    struct cursor *cursor = open_cursor(opaque, options);

    if (!cursor || coroutine == 0)
        return refuse(cursor);
    cursor->is_task = true;
    cursor->walk.chain = chain_at(coroutine);
    walk_start_splice(&cursor->walk);
    cursor->walk.ahead.upcoming = (struct upcoming){.is_known = true};
    return true;
}

bool sframe_coro_start_splice(struct sframe_coro_cursor *opaque,
                              const struct sframe_coro_options *options)
{
    struct cursor *cursor = open_cursor(opaque, options);

    if (!cursor)
        return false;
    cursor->walk.is_fed = true;
    return true;
}

bool sframe_coro_splice(struct sframe_coro_cursor *opaque,
                        const struct sframe_coro_registers *registers)
{
    struct cursor *cursor = enter(opaque);
    struct entry unwanted;

    if (!cursor || !cursor->walk.is_fed)
        return false;
    /* What the last frame stood for bears on this one, whether or not the caller took it all. */
    while (sfc_walk_next(&cursor->walk, &unwanted))
        continue;
    cursor->has_queued = false;
    cursor->walk.awaits_feed = false;
    return take_registers(cursor, registers);
}

static inline void describe(struct sframe_coro_frame *frame, const struct entry *entry)
{
    frame->pc = entry->pc;
    frame->sp = entry->sp;
    frame->coroutine = entry->coroutine;
    frame->kind = entry->kind;
    frame->marks = entry->marks;
    frame->method = entry->method;
    frame->methods_available = entry->methods_available;
    frame->splice_end = SFRAME_CORO_END_NONE;
    frame->reserved = 0;
}

OWN_FRAME static bool next_slowly(struct sframe_coro_cursor *opaque,
                                  struct sframe_coro_frame *frame)
{
    struct cursor *cursor = enter(opaque);

    if (!cursor || !frame || frame->size < sizeof *frame)
        return refuse(cursor);

    struct walk *walk = &cursor->walk;

    if (!cursor->has_queued && !sfc_walk_next(walk, &cursor->queued))
        return false;
    describe(frame, &cursor->queued);

    bool was_splicing = walk->is_splicing;

    cursor->has_queued = was_splicing && sfc_walk_next_awaiter(walk, &cursor->queued);
    if (was_splicing && !cursor->has_queued)
        frame->splice_end = walk->chain.end;
    return true;
}

bool sframe_coro_next(struct sframe_coro_cursor *opaque, struct sframe_coro_frame *frame)
{
    struct cursor *cursor = (struct cursor *)opaque;
    struct entry entry;

    /* A cursor that was never started has no method, and one with a queued frame is splicing. */
    if (!cursor || !frame || frame->size < sizeof *frame ||
        !walk_next_quickly(&cursor->walk, &entry))
        return next_slowly(opaque, frame);
    cursor->is_at_limit = false;
    describe(frame, &entry);
    return true;
}

int sframe_coro_collect(struct sframe_coro_cursor *opaque, uint64_t *pcs, uint8_t *marks, int max)
{
    struct cursor *cursor = pcs && max > 0 ? enter(opaque) : NULL;

    if (!cursor)
        return 0;

    struct pc_list list = {.next = pcs, .end = pcs + max};

    if (cursor->has_queued) {
        cursor->has_queued = false;
        *list.next++ = cursor->queued.pc;
        if (marks)
            *marks++ = cursor->queued.marks;
    }
    sfc_walk_collect(&cursor->walk, &list, marks);
    cursor->has_queued =
        cursor->walk.is_splicing && sfc_walk_next_awaiter(&cursor->walk, &cursor->queued);
    cursor->is_at_limit = !walk_is_over(&cursor->walk);
    return list.next - pcs;
}

enum sframe_coro_end sframe_coro_trace_end(const struct sframe_coro_cursor *opaque)
{
    const struct cursor *cursor = (const struct cursor *)opaque;

    if (!is_open(cursor))
        return SFRAME_CORO_END_BAD_ARGUMENT;
    if (cursor->is_at_limit)
        return SFRAME_CORO_END_LIMIT;
    if (!walk_is_over(&cursor->walk))
        return SFRAME_CORO_END_NONE;
    /* The walk of a task has no native frames to end with. */
    if (cursor->is_task)
        return cursor->walk.chain.end;
    return cursor->walk.awaits_feed ? SFRAME_CORO_END_NONE : cursor->walk.native.end;
}

enum sframe_coro_end sframe_coro_splice_end(const struct sframe_coro_cursor *opaque)
{
    const struct cursor *cursor = (const struct cursor *)opaque;

    if (!is_open(cursor))
        return SFRAME_CORO_END_BAD_ARGUMENT;
    if (cursor->is_at_limit && cursor->has_queued && !end_is_loss(cursor->walk.splice_end))
        return SFRAME_CORO_END_LIMIT;
    return cursor->walk.splice_end;
}

bool sframe_coro_end_is_loss(uint32_t end)
{
    return end_is_loss(end);
}
