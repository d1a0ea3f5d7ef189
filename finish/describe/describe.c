/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Runs the steps of stages.h, and then remarks on what the user asked for in vain. */
#include "finish/describe/describe.h"

#include <libiberty/libiberty.h>

#include "finish/describe/stages.h"

/* `--anchor=PATTERN` is an [anchor] section with that function, and line 0. */
static struct stanza stanza_for_option(const char *pattern)
{
    struct stanza stanza = {.kind = STANZA_ANCHOR, .file = concat("--anchor=", pattern, NULL)};

    VECTOR_PUSH(&stanza.settings[KEY_FUNCTION], (struct setting){.pattern = pattern_new(pattern)});
    return stanza;
}

/* Not an error: one flag serves every module of a build, and each may have a part of a runtime. */
static void remark_on_unused(struct resolver *resolver, const struct stanza *stanza)
{
    char *place = stanza->line ? xasprintf("%s:%u: this section", stanza->file, stanza->line)
                               : xstrdup(stanza->file);
    char *others = xstrdup("");

    if (stanza_has(stanza, KEY_PROMISE)) {
        VECTOR_FOR_EACH (name, &resolver->promise_names)
            others = reconcat(others, others, *others ? ", " : "; promise types here include ",
                              *name, NULL);
    }

    bool is_suspect = *others || !resolver_has_used_file(resolver, stanza->file);

    model_remark(resolver->model, is_suspect ? REMARK_GAP : REMARK_FACT,
                 "%s %s; if it should, check the pattern, and build with -g%s", place,
                 stanza_has(stanza, KEY_TYPE) ? "matches no type that a path ends at"
                                              : "matches nothing in this file",
                 others);
    free(others);
    free(place);
}

bool describe_image(const struct image *image, struct types *types,
                    const struct descriptions *descriptions, const word_list *anchor_patterns,
                    struct model *model, struct problem *problem)
{
    struct descriptions all = {0}; /* borrows the stanzas of the descriptions */
    struct resolver resolver = {
        .image = image, .descriptions = &all, .types = types, .model = model, .problem = problem};

    VECTOR_FOR_EACH (stanza, &descriptions->stanzas)
        VECTOR_PUSH(&all.stanzas, *stanza);
    VECTOR_FOR_EACH (pattern, anchor_patterns)
        VECTOR_PUSH(&all.stanzas, stanza_for_option(*pattern));

    describe_coroutines(&resolver);
    describe_anchors(&resolver);
    describe_objects(&resolver);

    VECTOR_FOR_EACH (stanza, &all.stanzas) {
        if (!stanza->is_shipped && stanza->kind != STANZA_WRAPPER &&
            !resolver_has_used(&resolver, stanza))
            remark_on_unused(&resolver, stanza);
        if (stanza->line == 0)
            stanza_free(stanza);
    }
    VECTOR_FREE(&all.stanzas);
    VECTOR_FREE(&resolver.ramps.copies);
    VECTOR_FREE(&resolver.used_stanzas);
    VECTOR_FREE(&resolver.object_bases);
    VECTOR_FREE(&resolver.promise_names);
    return !resolver.has_failed;
}
