/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/wait/awaited.h"

#include <libiberty/libiberty.h>
#include <string.h>

#include "inspect/frame-calls.h"
#include "inspect/symbols/awaited.h"

static struct sample_frame frame_at(const struct profile *profile,
                                    const struct profile_stack *stack, size_t position)
{
    if (position >= stack->depth)
        return (struct sample_frame){.module = SAMPLE_NO_MODULE};
    return profile->locations.items[stack->locations[position]].frame;
}

/* Fills in `walked` as the reader would have, had the file been loaded where it was linked. */
static struct located_frame locate(const struct profile *profile, struct sample_frame frame,
                                   struct sframe_coro_frame *walked)
{
    if (frame.module == SAMPLE_NO_MODULE || !frame.is_suspended || frame.has_no_line)
        return (struct located_frame){0};
    *walked = (struct sframe_coro_frame){
        .pc = frame.address,
        .kind = SFRAME_CORO_KIND_AWAITER,
        .marks = SFRAME_CORO_MARK_EXACT_PC,
        .coroutine = UINT64_MAX,
    };
    return (struct located_frame){walked, .file = profile->modules.items[frame.module - 1]};
}

/* A flame graph cuts a label at its end, so "boost::asio::" would hide what matters. */
static const char *last_two_names(const char *operation)
{
    const char *end = operation + strcspn(operation, "<( ");
    const char *start = operation;
    const char *last = operation;

    for (const char *mark; (mark = strstr(last, "::")) && mark < end; last = mark + strlen("::"))
        start = last;
    return start;
}

static struct profile_call call_for(struct profile *profile, struct profile_call waiter,
                                    const char *operation)
{
    const char *file = lbasename(profile_text(profile, waiter.file));
    char *name;

    if (!operation)
        name = xasprintf("co_await (%s:%u)", file, waiter.line);
    else if (strcmp(operation, AWAITS_START) == 0)
        name = xstrdup("[not started]");
    else
        name = xasprintf("co_await %s (%s:%u)", last_two_names(operation), file, waiter.line);
    waiter.function = profile_add_text(profile, name);
    waiter.symbol = 0;
    free(name);
    return waiter;
}

/* A copy of a location, into which the operation is as if inlined. */
static uint32_t add_waiting_location(struct profile *profile, uint32_t waiter,
                                     const char *operation)
{
    const struct profile_location *plain = &profile->locations.items[waiter];
    struct profile_call call = call_for(profile, *VECTOR_LAST(&plain->calls), operation);
    /* Of another size than the key of a plain location. */
    const uint32_t key[] = {waiter, call.function, call.line};
    size_t number = interned_index(&profile->location_keys, key, sizeof key);

    if (number == profile->locations.count) {
        struct profile_location location = {.frame = plain->frame};

        VECTOR_PUSH(&location.calls, call);
        VECTOR_FOR_EACH (outer, &plain->calls)
            VECTOR_PUSH(&location.calls, *outer);
        VECTOR_PUSH(&profile->locations, location);
    }
    return number;
}

static void end_with_operation(struct profile *profile, struct profile_stack *stack)
{
    struct sframe_coro_frame walked[2];
    struct located_frame leaf = locate(profile, frame_at(profile, stack, 0), &walked[0]);
    struct located_frame awaiter = locate(profile, frame_at(profile, stack, 1), &walked[1]);

    if (!leaf.file || VECTOR_LAST(&profile->locations.items[stack->locations[0]].calls)->line == 0)
        return;

    const char *operation = chain_awaited_operation(leaf, awaiter);

    /* The leaf is then a library's own coroutine for the operation, whose name tells less. */
    if (operation && operation != object_file_awaited(leaf.file, leaf.frame->pc)) {
        stack->locations++;
        stack->depth--;
        stack->task_depth--;
    }

    uint32_t locations[SAMPLE_DEPTH_MAX];
    size_t size = stack->depth * sizeof *locations;

    memcpy(locations, stack->locations, size);
    locations[0] = add_waiting_location(profile, stack->locations[0], operation);
    stack->locations = interned_at(&profile->trace_keys,
                                   interned_index(&profile->trace_keys, locations, size), NULL);
}

void profile_add_awaited(struct profile *profile)
{
    VECTOR_FOR_EACH (stack, &profile->stacks)
        end_with_operation(profile, stack);
}
