/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Turns mismatches into errors or remarks, and keeps track of the stanzas that applied. */
#include "finish/describe/resolver.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool mismatch(struct resolver *resolver, enum mismatch_kind kind, const char *format, ...)
{
    va_list arguments;

    resolver->mismatch.kind = kind;
    resolver->mismatch.stanza = NULL;
    va_start(arguments, format);
    vsnprintf(resolver->mismatch.cause.text, sizeof resolver->mismatch.cause.text, format,
              arguments);
    va_end(arguments);
    return false;
}

bool mismatch_blame(struct resolver *resolver, const struct stanza *stanza,
                    const struct setting *setting)
{
    if (!resolver->mismatch.stanza) {
        resolver->mismatch.stanza = stanza;
        resolver->mismatch.line = setting->line;
    }
    return false;
}

void mismatch_report(struct resolver *resolver, const struct stanza *stanza)
{
    const struct mismatch *found = &resolver->mismatch;
    const struct stanza *culprit = found->stanza ? found->stanza : stanza;
    unsigned line = found->stanza ? found->line : stanza->line;

    if (found->kind == MISMATCH_UNKNOWN) {
        model_remark(resolver->model, REMARK_GAP, "%s:%u: not applied: %s", culprit->file, line,
                     found->cause.text);
    } else if (culprit->is_shipped) {
        model_remark(resolver->model, REMARK_GAP,
                     "%s:%u: dropped, as it does not fit this version of the library: %s; "
                     "correct a copy of it, and pass that with --runtime",
                     culprit->file, line, found->cause.text);
    } else if (!resolver->has_failed) {
        resolver->has_failed = true;
        fail(resolver->problem, "%s:%u: %s", culprit->file, line, found->cause.text);
    }
}

bool resolver_has_used(const struct resolver *resolver, const struct stanza *stanza)
{
    VECTOR_FOR_EACH (used, &resolver->used_stanzas) {
        if (*used == stanza)
            return true;
    }
    return false;
}

bool resolver_has_used_file(const struct resolver *resolver, const char *file)
{
    VECTOR_FOR_EACH (used, &resolver->used_stanzas) {
        if (strcmp((*used)->file, file) == 0)
            return true;
    }
    return false;
}

void resolver_mark_used(struct resolver *resolver, const struct stanza *stanza)
{
    if (!resolver_has_used(resolver, stanza))
        VECTOR_PUSH(&resolver->used_stanzas, stanza);
}

const struct base *resolver_match_class(struct resolver *resolver, const struct stanza *stanza,
                                        enum stanza_key key, const struct type *type)
{
    if (!stanza_has(stanza, key))
        return NULL;

    const struct layout *layout = type_layout(resolver->types, type);

    VECTOR_FOR_EACH (base, &layout->bases) {
        if (stanza_matches(stanza, key, scopes_name(resolver->types->scopes, &base->die)))
            return base;
    }
    return NULL;
}

void resolver_remark(struct resolver *resolver, const struct stanza *stanza, enum stanza_key key,
                     const struct setting *setting, const char *outcome)
{
    if (!resolver->is_quiet)
        model_remark(resolver->model, REMARK_FACT, "%s:%u: `%s = %s` resolves to %s", stanza->file,
                     setting->line, stanza_key_name(key), setting->text, outcome);
}
