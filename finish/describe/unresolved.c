/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Without -g a description cannot be resolved, but the program's symbols still show that it would
 * apply. One warning then says what the build has lost. A coroutine that a shipped description
 * names gets no link in its place, since those are the ones that inference would misread. A
 * description may also say that its library misleads the inference as a whole.
 */
#include "finish/describe/describe.h"

#include <libiberty/libiberty.h>

#include "finish/coroutine-frame.h"
#include "finish/describe/stanza.h"

struct survey {
    const struct image *image;
    struct types *types;
    const struct descriptions *descriptions;
    unsigned unlinked_count;
    const struct stanza *applying; /* one that the symbols show to apply, or NULL */
};

static const struct stanza *find_naming_stanza(const struct survey *survey, const char *symbol)
{
    VECTOR_FOR_EACH (stanza, &survey->descriptions->stanzas) {
        if (stanza->is_shipped && stanza->kind == STANZA_COROUTINE &&
            stanza_has(stanza, KEY_AWAITER) && stanza_matches_symbol(stanza, symbol))
            return stanza;
    }
    return NULL;
}

static bool mentions_any(const struct stanza *stanza, enum stanza_key key, const char *symbol)
{
    VECTOR_FOR_EACH (setting, &stanza->settings[key]) {
        if (pattern_occurs_in_symbol(&setting->pattern, symbol))
            return true;
    }
    return false;
}

/* A template's symbol spells out the types of its parameters. If none is described, none fits. */
static bool falls_back_on_none(const struct survey *survey, const struct stanza *naming,
                               const char *symbol)
{
    const struct formula *last = &VECTOR_LAST(&naming->settings[KEY_AWAITER])->formula;

    if (last->routes.count > 0 || last->is_not_known)
        return false;
    VECTOR_FOR_EACH (stanza, &survey->descriptions->stanzas) {
        if (mentions_any(stanza, KEY_TYPE, symbol))
            return false;
    }
    return true;
}

static void survey_coroutine(struct survey *survey, struct coroutine *coroutine)
{
    const struct stanza *naming =
        coroutine->symbol ? find_naming_stanza(survey, coroutine->symbol) : NULL;
    struct frame_layout frame;

    if (naming) {
        coroutine->link = CORO_NO_LINK;
        coroutine->link_source = CORO_SOURCE_NONE;
    }
    if (coroutine->link != CORO_NO_LINK ||
        frame_layout_find(survey->image, survey->types, coroutine, &frame))
        return;
    if (naming && falls_back_on_none(survey, naming, coroutine->symbol)) {
        coroutine->link_source = CORO_SOURCE_DESCRIPTION;
        return;
    }
    survey->unlinked_count++;
    if (naming)
        survey->applying = naming;
}

static const struct stanza *find_applying_stanza(const struct survey *survey, bool only_misleading)
{
    VECTOR_FOR_EACH (stanza, &survey->descriptions->stanzas) {
        if (stanza->kind != STANZA_COROUTINE ||
            (only_misleading && stanza_flag(stanza, KEY_INFER, true)))
            continue;
        VECTOR_FOR_EACH (symbol, &survey->image->symbols) {
            if (mentions_any(stanza, KEY_PROMISE, symbol->name) ||
                mentions_any(stanza, KEY_FUNCTION, symbol->name))
                return stanza;
        }
    }
    return NULL;
}

/* No symbol tells the library's coroutines from others, so those with one plain link keep it. */
static bool may_be_misread(const struct survey *survey, const struct model *model,
                           const struct coroutine *coroutine)
{
    struct frame_layout frame;

    return coroutine->link_source == CORO_SOURCE_CODE &&
           (coroutine->link == CORO_NO_LINK ||
            model->links.items[coroutine->link].otherwise != CORO_NO_LINK) &&
           !frame_layout_find(survey->image, survey->types, coroutine, &frame);
}

static void drop_misread_links(struct survey *survey, struct model *model)
{
    VECTOR_FOR_EACH (coroutine, &model->coroutines) {
        if (!may_be_misread(survey, model, coroutine))
            continue;
        if (!survey->applying)
            survey->applying = find_applying_stanza(survey, true);
        if (!survey->applying)
            return;
        coroutine->link = CORO_NO_LINK;
        coroutine->link_source = CORO_SOURCE_NONE;
    }
}

void describe_unresolved(const struct image *image, struct types *types,
                         const struct descriptions *descriptions, struct model *model)
{
    struct survey survey = {.image = image, .types = types, .descriptions = descriptions};

    if (!descriptions)
        return;
    drop_misread_links(&survey, model);
    VECTOR_FOR_EACH (coroutine, &model->coroutines) {
        if (coroutine->link_source != CORO_SOURCE_DIRECTIVE &&
            coroutine->link_source != CORO_SOURCE_DESCRIPTION)
            survey_coroutine(&survey, coroutine);
    }
    if (survey.unlinked_count > 0 && !survey.applying)
        survey.applying = find_applying_stanza(&survey, false);
    if (!survey.applying)
        return;
    model->warning = xasprintf(
        "traces will lack the awaiters of %u of its %u coroutines, as %s needs their types; "
        "compile with -g (-g1 has no types), and link with -s if the file is to stay small",
        survey.unlinked_count, (unsigned)model->coroutines.count, survey.applying->file);
    model_remark(model, REMARK_GAP, "%s", model->warning);
}
