/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A path ends at some value, and its type decides how the link goes on: a handle is loaded, a
 * pointer is followed, and a described class brings in its own stanza. So stanzas compose, and a
 * handler that wraps a handler needs no stanza for the pair.
 */
#include "finish/describe/target.h"

#include <stdio.h>
#include <string.h>

#include "finish/describe/guard.h"

enum {
    DEEPEST_STANZA = 64
};

/* Links that are tried in turn at run time. */
struct links {
    struct link items[CORO_MAX_ALTERNATIVES];
    size_t count;
};

typedef bool resolve_formula(struct resolver *resolver, const struct path_scope *scope,
                             const struct formula *formula, void *result);

static bool reach(struct resolver *resolver, struct lvalue lvalue, struct links *links);

/* Returns the first setting that fits. If none does, the first one's mismatch stands. */
static const struct setting *first_fit(struct resolver *resolver, const struct stanza *stanza,
                                       enum stanza_key key, const struct path_scope *scope,
                                       resolve_formula *resolve, void *result)
{
    struct mismatch first = {0};

    resolver_mark_used(resolver, stanza);
    VECTOR_FOR_EACH (setting, &stanza->settings[key]) {
        if (resolve(resolver, scope, &setting->formula, result)) {
            if (setting->formula.is_not_known)
                model_remark(resolver->model, REMARK_GAP,
                             "%s:%u: chains are cut at " TYPE_NAME ", whose awaiter is not known",
                             stanza->file, setting->line,
                             type_name(resolver->types, &scope->self.type));
            return setting;
        }
        mismatch_blame(resolver, stanza, setting);

        /* A later form must not paper over missing information, or over another stanza's fault. */
        if (resolver->mismatch.kind == MISMATCH_UNKNOWN ||
            (resolver->mismatch.kind == MISMATCH_WRONG && resolver->mismatch.stanza != stanza))
            return NULL;
        if (!first.stanza)
            first = resolver->mismatch;
    }
    resolver->mismatch = first;
    return NULL;
}

static bool add_alternative(struct resolver *resolver, struct lvalue *lvalue, uint8_t target,
                            struct links *links)
{
    if (links->count == CORO_MAX_ALTERNATIVES)
        return mismatch(resolver, MISMATCH_WRONG, "there are more than %d alternatives",
                        CORO_MAX_ALTERNATIVES);
    lvalue->link.target = target;
    links->items[links->count++] = lvalue->link;
    return true;
}

static bool resolve_route(struct resolver *resolver, const struct path_scope *scope,
                          const struct route *route, struct links *links)
{
    size_t first = links->count;
    struct lvalue lvalue;

    if (!lvalue_of_path(resolver, scope, &route->path, &lvalue) || !reach(resolver, lvalue, links))
        return false;
    for (size_t i = first; i < links->count; i++) {
        VECTOR_FOR_EACH (condition, &route->conditions) {
            if (!guard_link(resolver, scope, condition, &links->items[i]))
                return false;
        }
    }
    resolver->needs_suspension |= route->needs_suspension;
    return true;
}

static bool resolve_routes(struct resolver *resolver, const struct path_scope *scope,
                           const struct formula *formula, void *result)
{
    struct links *links = result;
    size_t first = links->count;

    if (formula->is_not_known)
        return add_alternative(resolver, &(struct lvalue){.link = link_not_known()},
                               CORO_TARGET_COROUTINE, links);
    VECTOR_FOR_EACH (route, &formula->routes) {
        if (!resolve_route(resolver, scope, route, links)) {
            links->count = first;
            return false;
        }
    }
    return true;
}

static bool reach_node(struct resolver *resolver, const struct stanza *stanza, struct lvalue lvalue,
                       struct links *links)
{
    const struct path_scope node = {.self = LVALUE_OF(lvalue.type)};
    const struct stanza *outer = resolver->node;
    bool fits =
        lvalue_take_address(resolver, &lvalue) &&
        target_resolve_offset(resolver, stanza, KEY_RETURN_ADDRESS, &node, &lvalue.link.pc_offset);

    lvalue.link.next = LINK_ITSELF;
    if (fits && stanza != outer) {
        resolver->node = stanza;
        fits = target_resolve(resolver, stanza, KEY_AWAITER, &node, &lvalue.link.next);
        resolver->node = outer;
    }
    if (stanza_flag(stanza, KEY_SKIP_LAST, false))
        lvalue.link.flags |= CORO_LINK_SKIP_LAST_NODE;
    return fits && add_alternative(resolver, &lvalue, CORO_TARGET_NODE, links);
}

static bool reach_object(struct resolver *resolver, const struct stanza *stanza,
                         struct lvalue lvalue, struct links *links)
{
    struct object_base base = {stanza, type_name(resolver->types, &lvalue.type)};
    bool is_known = false;

    VECTOR_FOR_EACH (known, &resolver->object_bases)
        is_known |= strcmp(known->name, base.name) == 0;
    if (!is_known)
        VECTOR_PUSH(&resolver->object_bases, base);
    resolver_mark_used(resolver, stanza);
    return lvalue_take_address(resolver, &lvalue) &&
           add_alternative(resolver, &lvalue, CORO_TARGET_OBJECT, links);
}

static bool reach_by_stanza(struct resolver *resolver, const struct stanza *stanza,
                            struct lvalue lvalue, struct links *links)
{
    if (stanza->kind == STANZA_NODE)
        return reach_node(resolver, stanza, lvalue, links);
    if (stanza->kind == STANZA_OBJECT)
        return reach_object(resolver, stanza, lvalue, links);
    return first_fit(resolver, stanza, KEY_HOLDS, &(struct path_scope){.self = lvalue},
                     resolve_routes, links);
}

/* A base of the promise at hand is taken to lie at the same place in its awaiter's promise. */
static bool find_offset_in_frame(struct resolver *resolver, const struct type *type,
                                 uint64_t *offset)
{
    const struct frame_layout *frame = resolver->frame;
    const struct base *base = NULL;

    if (frame)
        base = layout_base(resolver->types, type_layout(resolver->types, &frame->promise),
                           type_name(resolver->types, type));
    if (base)
        *offset = frame->promise_offset + base->offset;
    else if (type_layout(resolver->types, type)->is_promise)
        *offset = type_promise_offset(resolver->types, type);
    else
        return false;
    return true;
}

static bool dead_end(struct resolver *resolver, const struct type *type)
{
    return mismatch(resolver, MISMATCH_DEAD_END,
                    "the path ends at " TYPE_NAME ", which is no handle, frame address or promise; "
                    "go on to a member, or describe it as a [holder], [node] or [object]",
                    type_name(resolver->types, type));
}

static bool reach_class(struct resolver *resolver, struct lvalue lvalue, struct links *links)
{
    uint64_t offset;

    VECTOR_FOR_EACH (stanza, &resolver->descriptions->stanzas) {
        const struct base *base = resolver_match_class(resolver, stanza, KEY_TYPE, &lvalue.type);

        if (base) {
            lvalue.offset += (int64_t)base->offset;
            lvalue.type.die = base->die;
            return reach_by_stanza(resolver, stanza, lvalue, links);
        }
    }
    if (find_offset_in_frame(resolver, &lvalue.type, &offset)) {
        lvalue.offset -= (int64_t)offset;
        return lvalue_take_address(resolver, &lvalue) &&
               add_alternative(resolver, &lvalue, CORO_TARGET_COROUTINE, links);
    }
    if (lvalue_unwrap(resolver, &lvalue))
        return reach(resolver, lvalue, links);
    return dead_end(resolver, &lvalue.type);
}

/* A handle, a pointer to void, or an integer that is wide enough. */
static bool holds_frame_address(struct resolver *resolver, struct type type)
{
    struct type argument;
    uint64_t size;

    if (type_is_instance_of(&type, "atomic") &&
        type_first_argument(resolver->types, &type, &argument))
        type = argument;
    if (type_has_tag(&type, DW_TAG_base_type))
        return type_size(resolver->types, &type, &size) && size == POINTER_SIZE;
    return type_is_handle(&type) || (type.stars == 1 && !type.die.addr);
}

static bool reach(struct resolver *resolver, struct lvalue lvalue, struct links *links)
{
    bool fits;

    if (resolver->depth == DEEPEST_STANZA)
        return mismatch(resolver, MISMATCH_WRONG, "sections lead to each other without end");
    resolver->depth++;
    if (holds_frame_address(resolver, lvalue.type))
        fits = lvalue_load(resolver, &lvalue) &&
               add_alternative(resolver, &lvalue, CORO_TARGET_COROUTINE, links);
    else if (lvalue.type.stars)
        fits = lvalue_dereference(resolver, &lvalue) && reach(resolver, lvalue, links);
    else if (type_is_class(&lvalue.type))
        fits = reach_class(resolver, lvalue, links);
    else
        fits = dead_end(resolver, &lvalue.type);
    resolver->depth--;
    return fits;
}

static bool add_links(struct resolver *resolver, struct links *links, uint16_t *first)
{
    *first = CORO_NO_LINK;
    for (size_t i = links->count; i-- > 0;) {
        links->items[i].otherwise = *first;
        *first = model_add_link(resolver->model, &links->items[i]);
        if (*first == CORO_NO_LINK)
            return mismatch(resolver, MISMATCH_UNKNOWN, "the table can hold no more links");
    }
    return true;
}

static const char *target_phrase(const struct links *links)
{
    static const char *const phrases[] = {
        [CORO_TARGET_COROUTINE] = "a coroutine",
        [CORO_TARGET_NODE] = "a node of an async stack",
        [CORO_TARGET_OBJECT] = "an object, which is told by its class",
    };

    for (size_t i = 1; i < links->count; i++) {
        if (links->items[i].target != links->items[0].target)
            return "awaiters of several kinds";
    }
    return links->count > 0 ? phrases[links->items[0].target] : "the end of a chain";
}

bool target_resolve(struct resolver *resolver, const struct stanza *stanza, enum stanza_key key,
                    const struct path_scope *scope, uint16_t *link)
{
    struct links links = {.count = 0};
    const struct setting *setting = first_fit(resolver, stanza, key, scope, resolve_routes, &links);

    if (!setting || !add_links(resolver, &links, link))
        return false;
    if (!setting->formula.is_not_known)
        resolver_remark(resolver, stanza, key, setting, target_phrase(&links));
    return true;
}

static bool resolve_offset(struct resolver *resolver, const struct path_scope *scope,
                           const struct formula *formula, void *offset)
{
    struct lvalue lvalue;
    uint64_t size;

    if (!lvalue_of_path(resolver, scope, &formula->routes.items[0].path, &lvalue))
        return false;
    if (lvalue.link.step_count > 0 || !type_size(resolver->types, &lvalue.type, &size) ||
        size != POINTER_SIZE)
        return mismatch(resolver, MISMATCH_WRONG,
                        "expected a member of a pointer's size, with no `->`");
    return lvalue_offset(resolver, &lvalue, POINTER_SIZE, offset);
}

bool target_resolve_offset(struct resolver *resolver, const struct stanza *stanza,
                           enum stanza_key key, const struct path_scope *scope, int32_t *offset)
{
    const struct setting *setting = first_fit(resolver, stanza, key, scope, resolve_offset, offset);

    if (!setting)
        return false;
    resolver_remark(resolver, stanza, key, setting, "a member");
    return true;
}

static bool resolve_object(struct resolver *resolver, const struct path_scope *scope,
                           const struct formula *formula, void *result)
{
    struct lvalue *lvalue = result;

    if (formula->routes.count == 0)
        return true;
    if (!lvalue_of_path(resolver, scope, &formula->routes.items[0].path, lvalue))
        return false;
    if ((lvalue->type.stars || type_is_instance_of(&lvalue->type, "atomic")) &&
        !lvalue_dereference(resolver, lvalue))
        return false;
    return lvalue_take_address(resolver, lvalue);
}

bool target_resolve_object(struct resolver *resolver, const struct stanza *stanza,
                           enum stanza_key key, const struct path_scope *scope, struct type *type,
                           uint16_t *link)
{
    struct lvalue lvalue = {.link = EMPTY_LINK};
    const struct setting *setting =
        first_fit(resolver, stanza, key, scope, resolve_object, &lvalue);

    if (!setting ||
        !add_links(resolver, &(struct links){{lvalue.link}, setting->formula.routes.count}, link))
        return false;
    *type = lvalue.type;
    resolver_remark(resolver, stanza, key, setting, "an object");
    return true;
}
