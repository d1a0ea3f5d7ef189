/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Fills in an excerpt from a process, with many spans to a system call and on several threads. */
#include "inspect/process-state.h"

#include <sys/param.h>
#include <sys/uio.h>

#include "inspect/process.h"
#include "support/clock.h"
#include "support/parallel.h"

enum {
    SPANS_PER_CALL = 256
};

struct excerpt_copy {
    pid_t id;
    struct excerpt *excerpt;
    uint64_t deadline_ns;
    bool is_of_changing;
};

struct batch {
    struct excerpt_span *spans[SPANS_PER_CALL];
    struct iovec local[SPANS_PER_CALL];
    struct iovec remote[SPANS_PER_CALL];
    size_t count;
};

static void gather(const struct excerpt_copy *copy, size_t first, struct batch *batch)
{
    struct excerpt *excerpt = copy->excerpt;

    batch->count = 0;
    for (size_t i = first; i < MIN(first + SPANS_PER_CALL, excerpt->spans.count); i++) {
        struct excerpt_span *span = &excerpt->spans.items[i];
        size_t size = span->range.end - span->range.start;

        if (span->is_current || span->is_changing != copy->is_of_changing)
            continue;
        batch->spans[batch->count] = span;
        batch->local[batch->count] = (struct iovec){excerpt->bytes + span->offset, size};
        batch->remote[batch->count++] = (struct iovec){(void *)(uintptr_t)span->range.start, size};
    }
}

/* A call ends at the first byte that is unreadable, so the next starts at the span after that. */
static void copy_batch(size_t number, void *context)
{
    const struct excerpt_copy *copy = context;
    struct batch batch;

    if (clock_ns(CLOCK_MONOTONIC) > copy->deadline_ns)
        return;
    gather(copy, number * SPANS_PER_CALL, &batch);
    for (size_t next = 0; next < batch.count;) {
        size_t count = batch.count - next;
        ssize_t result =
            process_vm_readv(copy->id, batch.local + next, count, batch.remote + next, count, 0);
        size_t left = MAX(result, 0);

        for (bool is_whole = true; is_whole && next < batch.count; next++) {
            struct excerpt_span *span = batch.spans[next];

            span->is_current = true;
            span->copied = MIN(left, batch.remote[next].iov_len);
            left -= span->copied;
            is_whole = span->copied == batch.remote[next].iov_len;
        }
    }
}

void process_copy_spans(const struct program *process, struct excerpt *excerpt,
                        uint64_t deadline_ns)
{
    const struct process_state *state = process->source_data;
    struct excerpt_copy copy = {state->live_id, excerpt, deadline_ns, true};
    size_t batches = howmany(excerpt->spans.count, SPANS_PER_CALL);

    parallel_for(batches, copy_batch, &copy);
    copy.is_of_changing = false;
    parallel_for(batches, copy_batch, &copy);
}

void process_copy_excerpt(const struct program *process, struct excerpt *excerpt)
{
    excerpt_outdate(excerpt);
    process_copy_spans(process, excerpt, UINT64_MAX);
}
