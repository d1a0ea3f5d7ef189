/* SPDX-License-Identifier: GPL-3.0-or-later */
/* An anchor's first path starts at a variable of its function, a global, or a pthread key. */
#include "finish/describe/origin.h"

#include <libiberty/libiberty.h>

#include "binary/variables.h"
#include "finish/describe/target.h"

struct attempt {
    struct origin *origin;
    struct origin_cache *cache;
};

static struct cached_global find_global(const struct image *image, struct origin_cache *cache,
                                        const struct path_step *step)
{
    struct cached_global global = {.step = step};

    VECTOR_FOR_EACH (entry, &cache->entries) {
        if (entry->step == step)
            return *entry;
    }
    if (step->kind == PATH_PTHREAD_KEY) {
        const struct symbol *key = global_definition(image, step->name);

        global.exists = key;
        global.access.origin = CORO_ORIGIN_PTHREAD_KEY;
        global.access.address = key ? key->address : 0;
    } else {
        global.exists = global_find(image, step->name, &global.access);
    }
    VECTOR_PUSH(&cache->entries, global);
    return global;
}

static bool report_missing(struct resolver *resolver, Dwarf_Die *function, const char *name)
{
    char *list = xstrdup("");

    if (function->addr) {
        DIE_FOR_EACH_CHILD (child, function) {
            if (die_is_variable(&child) && dwarf_diename(&child))
                list = reconcat(list, list, *list ? ", " : "", dwarf_diename(&child), NULL);
        }
    }

    /* With -g1, or in a copy that the optimiser has stripped down, a sound name is missing too. */
    if (*list)
        mismatch(resolver, MISMATCH_WRONG,
                 "`%s` is neither one global nor a variable of the function, which has: %s", name,
                 list);
    else
        mismatch(resolver, MISMATCH_UNKNOWN,
                 "`%s` is not one global, and the function has no variables in the debug "
                 "information; check the name, and build with -g",
                 name);
    free(list);
    return false;
}

static bool start_at_global(struct resolver *resolver, const struct attempt *attempt,
                            const struct path_step *first, struct lvalue *lvalue)
{
    struct cached_global global = find_global(resolver->image, attempt->cache, first);
    struct coro_anchor *anchor = &attempt->origin->anchor;
    Dwarf_Die variable;

    if (!global.exists)
        return report_missing(resolver, &attempt->origin->function, first->name);
    anchor->origin = global.access.origin;
    anchor->address = global.access.address;
    anchor->tls_offset = global.access.tls_offset;
    if (first->kind == PATH_PTHREAD_KEY)
        return true;
    if (!scopes_find_variable(resolver->types->scopes, first->name, &variable) ||
        !dwarf_hasattr_integrate(&variable, DW_AT_type))
        return mismatch(resolver, MISMATCH_UNKNOWN, "`%s` has no debug information; build with -g",
                        first->name);
    lvalue->type = type_of(&variable);
    return !global.access.is_indirect || lvalue_load(resolver, lvalue);
}

static bool look_up(struct resolver *resolver, const struct path_scope *scope,
                    const struct path_step *first, struct lvalue *lvalue)
{
    const struct attempt *attempt = scope->context;
    struct origin *origin = attempt->origin;

    if (first->kind != PATH_NAME || !origin->function.addr ||
        !variable_find(&origin->function, first->name, &origin->local))
        return start_at_global(resolver, attempt, first, lvalue);
    origin->anchor.origin = CORO_ORIGIN_LOCATION;
    origin->anchor.address = 0;
    origin->anchor.tls_offset = 0;
    lvalue->type = type_of(&origin->local);
    lvalue->is_loaded = origin->is_in_register;
    return true;
}

static bool resolve_root(struct resolver *resolver, const struct stanza *stanza,
                         struct path_scope *scope, struct coro_anchor *anchor)
{
    struct type root;
    struct type next_root;

    if (!target_resolve_object(resolver, stanza, KEY_ROOT, scope, &root, &anchor->root_link))
        return false;
    if (anchor->root_link == CORO_NO_LINK)
        return true;
    *scope = (struct path_scope){.self = LVALUE_OF(root)};
    if (stanza_has(stanza, KEY_STOP_FRAME)) {
        anchor->flags |= CORO_ANCHOR_HAS_STOP_FRAME;
        if (!target_resolve_offset(resolver, stanza, KEY_STOP_FRAME, scope,
                                   &anchor->stop_frame_offset))
            return false;
    }

    /* A root in the anchor's own frame is its own already. */
    return !stanza_has(stanza, KEY_NEXT_ROOT) || anchor->origin == CORO_ORIGIN_LOCATION ||
           target_resolve_object(resolver, stanza, KEY_NEXT_ROOT, scope, &next_root,
                                 &anchor->next_root_link);
}

bool origin_resolve(struct resolver *resolver, struct origin_cache *cache,
                    const struct stanza *stanza, struct origin *origin)
{
    enum stanza_key task = stanza_has(stanza, KEY_TASK) ? KEY_TASK : KEY_OUTER_TASK;
    struct attempt attempt = {.origin = origin, .cache = cache};
    struct path_scope scope = {{.link = EMPTY_LINK}, look_up, &attempt};
    struct coro_anchor *anchor = &origin->anchor;

    *anchor = BOUNDING_ANCHOR;
    if (!stanza_has(stanza, task))
        return true;
    if (stanza_has(stanza, KEY_ROOT) && !resolve_root(resolver, stanza, &scope, anchor))
        return false;

    bool lacks_root = stanza_has(stanza, KEY_ROOT) && anchor->root_link == CORO_NO_LINK;

    if (!lacks_root && !target_resolve(resolver, stanza, task, &scope, &anchor->task_link))
        return false;
    if (anchor->task_link == CORO_NO_LINK)
        *anchor = BOUNDING_ANCHOR;
    else if (task == KEY_OUTER_TASK)
        anchor->flags |= CORO_ANCHOR_DESCENDS;
    return true;
}
