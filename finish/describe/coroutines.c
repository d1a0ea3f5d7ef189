/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Applies the [coroutine] stanzas. For each key, the first stanza that matches and has it counts.
 * Most stanzas go by the promise type alone, so their outcome is kept for each such type.
 */
#include "finish/describe/stages.h"

#include <libiberty/libiberty.h>
#include <string.h>

#include "finish/describe/target.h"

enum {
    MOST_PROMISE_NAMES = 6
};

struct outcome {
    Dwarf_Die promise;
    bool has_awaiter;
    bool needs_suspension;
    uint16_t link;
    uint16_t child_link;
};

/* Kept until the formula is resolved, since lvalues point at them. */
struct found_variables {
    bool reads_code; /* it is slow, and so is kept for when the body does not say enough */
    VECTOR(struct frame_variable *) variables;
};

/* A stanza that names a function sees its parameters and locals first, then the promise's members.
 */
static bool look_up_variable(struct resolver *resolver, const struct path_scope *scope,
                             const struct path_step *first, struct lvalue *lvalue)
{
    struct found_variables *found = scope->context;
    struct frame_variable variable;

    if (!frame_layout_variable(resolver->frame, first->name, &variable))
        return lvalue_enter_member(resolver, lvalue, first->name);
    frame_layout_guess_slot(resolver->types, resolver->frame, &variable);
    if (found->reads_code)
        resolver->needs_suspension |=
            parameter_add_slots(resolver->image, &resolver->ramps, resolver->coroutine,
                                resolver->frame->function, first->name, &variable);
    VECTOR_PUSH(&found->variables, xmemdup(&variable, sizeof variable, sizeof variable));
    *lvalue = LVALUE_OF(variable.type);
    lvalue->variable = *VECTOR_LAST(&found->variables);
    return true;
}

static bool resolve_key(struct resolver *resolver, const struct stanza *stanza, enum stanza_key key,
                        uint16_t *link)
{
    struct found_variables found = {0};
    struct path_scope scope = {
        .self = LVALUE_OF(resolver->frame->promise),
        .look_up = stanza_has(stanza, KEY_FUNCTION) ? look_up_variable : NULL,
        .context = &found,
    };

    scope.self.offset = (int64_t)resolver->frame->promise_offset;

    bool fits = target_resolve(resolver, stanza, key, &scope, link);

    found.reads_code = !fits && resolver->mismatch.kind == MISMATCH_UNKNOWN &&
                       resolver->coroutine->compiler == COMPILER_CLANG;
    if (found.reads_code)
        fits = target_resolve(resolver, stanza, key, &scope, link);
    if (fits && key == KEY_CHILD && *link != CORO_NO_LINK &&
        resolver->model->links.items[*link].target != CORO_TARGET_COROUTINE)
        fits = mismatch(resolver, MISMATCH_WRONG, "`child` must lead to a coroutine");
    if (!fits) {
        mismatch_report(resolver, stanza);
        *link = CORO_NO_LINK;
    }
    VECTOR_FOR_EACH (variable, &found.variables) {
        VECTOR_FREE(&(*variable)->slots);
        free(*variable);
    }
    VECTOR_FREE(&found.variables);
    return fits;
}

/* The name in DWARF serves where clang mangles a constraint, which libiberty cannot read. */
static bool matches_function(struct resolver *resolver, const struct stanza *stanza)
{
    const char *symbol = resolver->coroutine->symbol;
    Dwarf_Die function = resolver->frame->function;

    if (stanza->kind != STANZA_COROUTINE || !symbol)
        return false;
    VECTOR_FOR_EACH (setting, &stanza->settings[KEY_FUNCTION]) {
        const struct pattern *pattern = &setting->pattern;

        if (pattern_admits_symbol(pattern, symbol) &&
            (pattern_matches_symbol(pattern, symbol) ||
             pattern_matches(pattern, scopes_name(resolver->types->scopes, &function))))
            return true;
    }
    return false;
}

static const struct stanza *find_stanza(struct resolver *resolver, enum stanza_key key)
{
    const struct frame_layout *frame = resolver->frame;

    VECTOR_FOR_EACH (stanza, &resolver->descriptions->stanzas) {
        if (stanza->kind != STANZA_COROUTINE || !stanza_has(stanza, key))
            continue;
        if (stanza_has(stanza, KEY_FUNCTION) && !matches_function(resolver, stanza))
            continue;
        if (!stanza_has(stanza, KEY_PROMISE) ||
            resolver_match_class(resolver, stanza, KEY_PROMISE, &frame->promise))
            return stanza;
    }
    return NULL;
}

static void note_unmatched_promise(struct resolver *resolver)
{
    const char *name = type_name(resolver->types, &resolver->frame->promise);

    VECTOR_FOR_EACH (known, &resolver->promise_names) {
        if (strcmp(*known, name) == 0)
            return;
    }
    if (resolver->promise_names.count < MOST_PROMISE_NAMES)
        VECTOR_PUSH(&resolver->promise_names, name);
}

static void apply_stanzas(struct resolver *resolver, struct outcome *outcome)
{
    const struct stanza *awaiter = find_stanza(resolver, KEY_AWAITER);
    const struct stanza *child = find_stanza(resolver, KEY_CHILD);

    resolver->needs_suspension = false;
    outcome->has_awaiter = awaiter && resolve_key(resolver, awaiter, KEY_AWAITER, &outcome->link);
    outcome->needs_suspension = resolver->needs_suspension;
    outcome->child_link = CORO_NO_LINK;
    if (child)
        resolve_key(resolver, child, KEY_CHILD, &outcome->child_link);
    if (!awaiter && !child)
        note_unmatched_promise(resolver);
}

/*
 * A coroutine that resumes its awaiter from its own body runs on with a link that dangles. So a
 * trace gets no frame from its running code, and treats that as it does await_suspend.
 */
static void hide_frame_while_running(struct coroutine *coroutine)
{
    VECTOR_FOR_EACH (span, &coroutine->spans) {
        if (span->phase == CORO_PHASE_RUNNING || span->phase == CORO_PHASE_RUNNING_IF_EVEN ||
            span->phase == CORO_PHASE_FINISHING) {
            span->phase = CORO_PHASE_SUSPENDING;
            span->frame = (struct coro_location){.kind = CORO_LOCATION_UNKNOWN};
        }
    }
}

static void describe_coroutine(struct resolver *resolver, htab_t outcomes,
                               struct coroutine *coroutine)
{
    struct outcome own;
    struct outcome *outcome = &own;
    bool is_named = false;
    bool is_new = true;

    VECTOR_FOR_EACH (stanza, &resolver->descriptions->stanzas)
        is_named = is_named || matches_function(resolver, stanza);
    if (!is_named)
        outcome = die_table_record(outcomes, &resolver->frame->promise.die, sizeof own, &is_new);
    if (is_new)
        apply_stanzas(resolver, outcome);
    if (outcome->has_awaiter && coroutine->link_source == CORO_SOURCE_NONE) {
        coroutine->link = outcome->link;
        coroutine->link_source = CORO_SOURCE_DESCRIPTION;
        if (outcome->needs_suspension)
            hide_frame_while_running(coroutine);
    }
    if (coroutine->child_link == CORO_NO_LINK)
        coroutine->child_link = outcome->child_link;
}

void describe_coroutines(struct resolver *resolver)
{
    htab_t outcomes = die_table_new(free);
    struct frame_layout frame;

    resolver->frame = &frame;
    VECTOR_FOR_EACH (coroutine, &resolver->model->coroutines) {
        resolver->coroutine = coroutine;
        if (frame_layout_find(resolver->image, resolver->types, coroutine, &frame))
            describe_coroutine(resolver, outcomes, coroutine);
    }
    resolver->frame = NULL;
    htab_delete(outcomes);
}
