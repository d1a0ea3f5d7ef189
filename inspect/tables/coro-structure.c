/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Checks a .sframe_coro table against doc/format.md: order, indexes, and the values of fields. */
#include "inspect/tables/file-tables.h"

#include <inttypes.h>
#include <libiberty/libiberty.h>

/* Each check returns what is wrong with one entry, or NULL. `previous` is NULL for the first. */
typedef const char *entry_check(const struct coro_table *table, const void *entry,
                                const void *previous);

static bool slice_fits(const struct coro_table *table, enum coro_part_kind kind, uint64_t first,
                       uint64_t count)
{
    return count == 0 || first + count <= coro_table_count(table, kind);
}

static bool is_link_or_none(const struct coro_table *table, uint16_t index)
{
    return index == CORO_NO_LINK || coro_table_link(table, index);
}

static bool is_field_size(uint8_t size)
{
    return size <= sizeof(uint64_t) && __builtin_popcount(size) == 1;
}

static bool is_location(struct coro_location location)
{
    return location.kind <= CORO_LOCATION_SEARCH && location.dwarf_register < RULE_REGISTER_LIMIT;
}

static const char *check_rows(const struct coro_table *table, const struct coro_range *range)
{
    const struct coro_row *previous = NULL;

    if (range->row_count == 0 ||
        !slice_fits(table, CORO_PART_ROWS, range->first_row, range->row_count))
        return "has rows that do not exist";
    for (uint32_t number = 0; number < range->row_count; number++) {
        const struct coro_row *row =
            coro_table_entry(table, CORO_PART_ROWS, range->first_row + number);

        if (previous ? row->offset <= previous->offset : row->offset != 0)
            return "has rows out of order";
        if (row->offset >= range->size)
            return "has a row past its end";

        const struct coro_state *state = coro_table_entry(table, CORO_PART_STATES, row->state);

        if (!state)
            return "has a state that does not exist";
        if (state->phase != CORO_PHASE_NONE && range->coroutine == CORO_NO_COROUTINE)
            return "has a phase but no coroutine";
        previous = row;
    }
    return NULL;
}

static const char *check_range(const struct coro_table *table, const void *entry,
                               const void *previous)
{
    const struct coro_range *range = entry;
    const struct coro_range *before = previous;

    if (before && range->start < (uint64_t)before->start + before->size)
        return "is out of order";
    if (range->coroutine != CORO_NO_COROUTINE && !coro_table_coroutine(table, range->coroutine))
        return "has a coroutine that does not exist";
    return check_rows(table, range);
}

static const char *check_state(const struct coro_table *table, const void *entry,
                               const void *previous)
{
    const struct coro_state *state = entry;

    (void)previous;
    if (state->phase > CORO_PHASE_RUNNING_IF_EVEN || !is_location(state->frame))
        return "has an unknown phase or location";
    if (state->anchor != CORO_NO_ANCHOR && !coro_table_anchor(table, state->anchor))
        return "has an anchor that does not exist";
    return NULL;
}

static const char *check_points(const struct coro_table *table,
                                const struct coro_coroutine *coroutine)
{
    if (!slice_fits(table, CORO_PART_POINTS, coroutine->first_point, coroutine->point_count))
        return "has resume points that do not exist";
    for (unsigned number = 1; number < coroutine->point_count; number++) {
        if (coro_table_point(table, coroutine, number)->index <=
            coro_table_point(table, coroutine, number - 1)->index)
            return "has resume points out of order";
    }
    return NULL;
}

static const char *check_coroutine(const struct coro_table *table, const void *entry,
                                   const void *previous)
{
    const struct coro_coroutine *coroutine = entry;
    const struct coro_coroutine *before = previous;

    if (before && coroutine->resume <= before->resume)
        return "is out of order";
    if (coroutine->index_size != 0 && !is_field_size(coroutine->index_size))
        return "has a suspend index of an impossible size";
    if (coroutine->link_source > CORO_SOURCE_UNCONFIRMED)
        return "has an unknown source for its link";
    if (!is_link_or_none(table, coroutine->link) || !is_link_or_none(table, coroutine->child_link))
        return "has a link that does not exist";
    return check_points(table, coroutine);
}

static const char *check_link(const struct coro_table *table, const void *entry,
                              const void *previous)
{
    const struct coro_link *link = entry;

    (void)previous;
    if (link->step_count > CORO_MAX_STEPS ||
        !slice_fits(table, CORO_PART_STEPS, link->first_step, link->step_count))
        return "has steps that do not exist";
    if (link->target > CORO_TARGET_OBJECT)
        return "has an unknown target";
    if (!is_link_or_none(table, link->otherwise) || !is_link_or_none(table, link->next))
        return "has a link that does not exist";
    for (unsigned tried = 0; link; tried++) {
        if (tried == CORO_MAX_ALTERNATIVES)
            return "has too many alternatives";
        link = coro_table_link(table, link->otherwise);
    }
    return NULL;
}

static const char *check_step(const struct coro_table *table, const void *entry,
                              const void *previous)
{
    const struct coro_step *step = entry;
    bool compares =
        step->operation >= CORO_STEP_REQUIRE && step->operation <= CORO_STEP_REFUSE_BITS;

    (void)table;
    (void)previous;
    if (step->operation > CORO_STEP_REQUIRE_WORD)
        return "has an unknown operation";
    return compares && !is_field_size(step->size) ? "compares an impossible size" : NULL;
}

static const char *check_anchor(const struct coro_table *table, const void *entry,
                                const void *previous)
{
    const struct coro_anchor *anchor = entry;

    (void)previous;
    if (anchor->origin > CORO_ORIGIN_PTHREAD_KEY || !is_location(anchor->location))
        return "has an unknown origin or location";
    if (!is_link_or_none(table, anchor->root_link) ||
        !is_link_or_none(table, anchor->next_root_link) ||
        !is_link_or_none(table, anchor->task_link))
        return "has a link that does not exist";
    return NULL;
}

static const char *check_object(const struct coro_table *table, const void *entry,
                                const void *previous)
{
    const struct coro_object *object = entry;
    const struct coro_object *before = previous;

    if (before && object->vtable <= before->vtable)
        return "is out of order";
    return is_link_or_none(table, object->link) ? NULL : "has a link that does not exist";
}

static const char *check_inlined_call(const struct coro_table *table, const void *entry,
                                      const void *previous)
{
    const struct coro_inlined_call *call = entry;
    const struct coro_inlined_call *before = previous;

    if (before && call->pc < before->pc)
        return "is out of order";
    if (!sfc_coro_find_coroutine(table, coro_table_address(table, call->resume)))
        return "has a coroutine that does not exist";
    return NULL;
}

static const struct part_check {
    enum coro_part_kind kind;
    const char *noun;
    entry_check *check;
} part_checks[] = {
    {CORO_PART_STATES, "state", check_state},
    {CORO_PART_RANGES, "range", check_range},
    {CORO_PART_COROUTINES, "coroutine", check_coroutine},
    {CORO_PART_LINKS, "link", check_link},
    {CORO_PART_STEPS, "step", check_step},
    {CORO_PART_ANCHORS, "anchor", check_anchor},
    {CORO_PART_OBJECTS, "object", check_object},
    {CORO_PART_INLINED_CALLS, "inlined call", check_inlined_call},
};

bool coro_structure_check(const struct coro_table *table, struct problem *problem)
{
    for (size_t number = 0; number < ARRAY_SIZE(part_checks); number++) {
        const struct part_check *part = &part_checks[number];
        const void *previous = NULL;

        for (uint32_t index = 0; index < coro_table_count(table, part->kind); index++) {
            const void *entry = coro_table_entry(table, part->kind, index);
            const char *fault = part->check(table, entry, previous);

            if (fault)
                return fail(problem, "%s %" PRIu32 " %s", part->noun, index, fault);
            previous = entry;
        }
    }
    return true;
}
