/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Cuts the address space at every start and end, then lets spans and anchors claim the pieces. */
#include "finish/emit/intervals.h"

typedef VECTOR(uint64_t) address_vector;

static address_vector sorted_boundaries(const struct model *model)
{
    address_vector boundaries = {0};

    VECTOR_FOR_EACH (coroutine, &model->coroutines) {
        VECTOR_FOR_EACH (span, &coroutine->spans) {
            if (boundaries.count == 0 || *VECTOR_LAST(&boundaries) != span->start)
                VECTOR_PUSH(&boundaries, span->start);
            VECTOR_PUSH(&boundaries, span->end);
        }
        VECTOR_FOR_EACH (mark, &coroutine->marks) {
            VECTOR_PUSH(&boundaries, mark->start);
            VECTOR_PUSH(&boundaries, mark->end);
        }
    }
    VECTOR_FOR_EACH (anchor, &model->anchors) {
        VECTOR_PUSH(&boundaries, anchor->start);
        VECTOR_PUSH(&boundaries, anchor->end);
    }
    VECTOR_FOR_EACH (call, &model->inlined_calls) {
        VECTOR_PUSH(&boundaries, call->return_address - 1);
        VECTOR_PUSH(&boundaries, call->return_address);
    }
    VECTOR_SORT_BY_KEY(&boundaries);
    return boundaries;
}

static interval_vector unclaimed_pieces(const struct model *model)
{
    address_vector boundaries = sorted_boundaries(model);
    interval_vector pieces = {0};

    for (size_t i = 1; i < boundaries.count; i++) {
        uint64_t start = boundaries.items[i - 1];
        uint64_t end = boundaries.items[i];

        if (start < end)
            VECTOR_PUSH(&pieces, (struct interval){start, end, .coroutine = CORO_NO_COROUTINE});
    }
    VECTOR_FREE(&boundaries);
    return pieces;
}

/* The piece that starts at `address`, if that is below `end`. */
static struct interval *piece_at(const interval_vector *pieces, uint64_t address, uint64_t end)
{
    return address < end ? VECTOR_FLOOR(pieces, address) : NULL;
}

/* The pieces leave no gaps, and one of them ends at `end`. */
static struct interval *piece_after(struct interval *piece, uint64_t end)
{
    return piece->end < end ? piece + 1 : NULL;
}

static void claim_for_span(interval_vector *pieces, uint32_t coroutine, const struct span *span)
{
    for (struct interval *piece = piece_at(pieces, span->start, span->end); piece;
         piece = piece_after(piece, span->end)) {
        piece->coroutine = coroutine;
        piece->span = span;
    }
}

static void claim_for_mark(interval_vector *pieces, const struct code_mark *mark)
{
    for (struct interval *piece = piece_at(pieces, mark->start, mark->end); piece;
         piece = piece_after(piece, mark->end)) {
        piece->flags |= mark->flags;
        piece->index_byte |= mark->index_byte;
    }
}

static void claim_for_anchor(interval_vector *pieces, const struct anchor_span *span)
{
    for (struct interval *piece = piece_at(pieces, span->start, span->end); piece;
         piece = piece_after(piece, span->end)) {
        if (!piece->anchor || piece->anchor->origin == CORO_ORIGIN_NONE)
            piece->anchor = &span->anchor;
    }
}

interval_vector model_intervals(const struct model *model)
{
    interval_vector pieces = unclaimed_pieces(model);
    size_t claimed = 0;

    VECTOR_FOR_EACH (coroutine, &model->coroutines) {
        VECTOR_FOR_EACH (span, &coroutine->spans)
            claim_for_span(&pieces, coroutine - model->coroutines.items, span);
        VECTOR_FOR_EACH (mark, &coroutine->marks)
            claim_for_mark(&pieces, mark);
    }
    VECTOR_FOR_EACH (anchor, &model->anchors)
        claim_for_anchor(&pieces, anchor);
    VECTOR_FOR_EACH (call, &model->inlined_calls)
        piece_at(&pieces, call->return_address - 1, call->return_address)->flags |=
            CORO_STATE_INLINED_CALL;
    VECTOR_FOR_EACH (piece, &pieces) {
        if (piece->span || piece->anchor || piece->flags)
            pieces.items[claimed++] = *piece;
    }
    pieces.count = claimed;
    return pieces;
}
