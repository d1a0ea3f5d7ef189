/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/infer/link/route.h"

#include <string.h>

enum {
    /* No member lies further from its pointer, and no sum of a few such offsets overflows. */
    MAX_OFFSET = 1 << 26
};

static bool add_offset(struct load_path *route, uint64_t offset)
{
    if (offset + MAX_OFFSET > 2 * (uint64_t)MAX_OFFSET)
        return false;
    route->addend += (int32_t)offset;
    return true;
}

bool route_add_load(struct load_path *route, int32_t offset)
{
    if (route->count == MAX_LOADS)
        return false;
    route->loads[route->count++] = (struct route_load){route->addend + offset, 0};
    route->addend = 0;
    return true;
}

bool route_between(const struct interned *terms, struct value origin, struct value value,
                   struct load_path *route)
{
    const struct term *term = value_term(terms, value);

    if (value.term == origin.term) {
        *route = (struct load_path){0};
        return add_offset(route, (uint64_t)value.offset - origin.offset);
    }
    if (!term || !route_between(terms, origin, term_operand(term), route))
        return false;
    if (term->kind == TERM_LOAD && term->constant == WORD_SIZE)
        return route_add_load(route, 0) && add_offset(route, value.offset);
    if (term->kind != TERM_AND || term->constant >= 0 || term->constant < INT32_MIN ||
        route->count == 0 || route->addend != 0)
        return false;
    route->loads[route->count - 1].mask = (int32_t)term->constant;
    return add_offset(route, value.offset);
}

bool route_extend(struct load_path *route, const struct load_path *rest)
{
    for (int i = 0; i < rest->count; i++) {
        if (!route_add_load(route, rest->loads[i].offset))
            return false;
        route->loads[route->count - 1].mask = rest->loads[i].mask;
    }
    route->addend += rest->addend;
    return true;
}

bool route_equal(const struct load_path *left, const struct load_path *right)
{
    return memcmp(left, right, sizeof *left) == 0;
}

bool route_starts_with(const struct load_path *route, const struct load_path *start)
{
    return start->count <= route->count &&
           memcmp(route->loads, start->loads, start->count * sizeof *start->loads) == 0;
}

bool route_is_further_down(const struct load_path *route, const struct load_path *first)
{
    struct load_path head = *first;

    if (first->count < 2 || route->count <= first->count)
        return false;
    head.count--;
    return route_starts_with(route, &head) &&
           route->loads[route->count - 1].offset == first->loads[first->count - 1].offset;
}

static bool append_load(struct link *link, struct route_load load, uint16_t floor)
{
    return link_append(link, (struct coro_step){CORO_STEP_LOAD, 0, floor, load.offset}) &&
           (!load.mask || link_append(link, (struct coro_step){CORO_STEP_MASK, 0, 0, load.mask}));
}

static bool append_test(struct link *link, const struct wake_guard *guard)
{
    struct coro_step test = guard->test;

    test.offset = guard->field.addend;
    return link_append(link, test);
}

static bool append_detour(struct link *link, const struct wake_guard *guard)
{
    for (int i = 0; i < guard->field.count; i++) {
        if (!append_load(link, guard->field.loads[i], 0))
            return false;
    }
    return append_test(link, guard) &&
           link_append(link, (struct coro_step){.operation = CORO_STEP_RESTART});
}

bool wake_to_link(const struct wake *wake, struct link *link)
{
    const struct load_path *route = &wake->route;
    const struct wake_guard *end = wake->guards + wake->guard_count;
    bool fits = true;

    *link = EMPTY_LINK;
    link->target = wake->kind == WAKE_CALLS ? CORO_TARGET_OBJECT : CORO_TARGET_COROUTINE;
    link->flags = CORO_LINK_CHECKED;
    for (const struct wake_guard *guard = wake->guards; guard < end; guard++) {
        if (!route_starts_with(route, &guard->field))
            fits &= append_detour(link, guard);
    }
    for (int level = 0; level <= route->count; level++) {
        for (const struct wake_guard *guard = wake->guards; guard < end; guard++) {
            if (guard->field.count == level && route_starts_with(route, &guard->field))
                fits &= append_test(link, guard);
        }
        if (level < route->count)
            fits &=
                append_load(link, route->loads[level], level + 1 == route->count ? wake->floor : 0);
    }
    return fits && link_append(link, (struct coro_step){CORO_STEP_ADD, .offset = route->addend});
}
