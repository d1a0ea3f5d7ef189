/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the files that fit descriptions to one image share: their state, and how they fail. */
#ifndef FINISH_DESCRIBE_RESOLVER_H
#define FINISH_DESCRIBE_RESOLVER_H

#include "binary/symbols.h"
#include "finish/describe/parameters.h"
#include "finish/describe/stanza.h"

/* Names of types in messages are cut to this length, to leave room for the advice. */
#define TYPE_NAME "%.240s"

enum mismatch_kind {
    MISMATCH_WRONG,    /* the program's types are not as described */
    MISMATCH_DEAD_END, /* they are, but what the path ends at leads to no awaiter */
    MISMATCH_UNKNOWN,  /* the debug information does not say: nobody's mistake */
};

/* Why a setting could not be resolved. */
struct mismatch {
    enum mismatch_kind kind;
    const struct stanza *stanza; /* with `line`, the innermost setting at fault; NULL until known */
    unsigned line;
    struct problem cause;
};

/* A class that a link points at, as an [object] stanza describes it. */
struct object_base {
    const struct stanza *stanza;
    const char *name;
};

struct resolver {
    const struct image *image;
    const struct descriptions *descriptions;
    struct types *types;
    struct model *model;

    const struct coroutine *coroutine; /* the one at hand, while there is a `frame` */
    const struct frame_layout *frame;  /* or NULL */
    const struct stanza *node;         /* of the node whose way onward is at hand, or NULL */
    int depth;                         /* of stanzas that lead to stanzas */
    bool needs_suspension;             /* a route that was resolved has the condition `suspended` */
    bool is_quiet;            /* this was resolved in another form already, and remarked on */
    struct mismatch mismatch; /* the latest */

    struct inlined_ramps ramps;
    VECTOR(const struct stanza *) used_stanzas;
    VECTOR(struct object_base) object_bases;
    VECTOR(const char *) promise_names; /* a few that no stanza matched, for messages */

    bool has_failed; /* a description of the user's is wrong, and `problem` says how */
    struct problem *problem;
};

/* Records a mismatch and returns false. */
bool mismatch(struct resolver *resolver, enum mismatch_kind kind, const char *format, ...)
    PRINTF_LIKE(3, 4);

/* Says which setting the latest mismatch belongs to, unless an inner one has. Returns false. */
bool mismatch_blame(struct resolver *resolver, const struct stanza *stanza,
                    const struct setting *setting);

/* Gives up on a stanza, here. The user's mistake fails the finish; all else is a remark. */
void mismatch_report(struct resolver *resolver, const struct stanza *stanza);

void resolver_mark_used(struct resolver *resolver, const struct stanza *stanza);
bool resolver_has_used(const struct resolver *resolver, const struct stanza *stanza);
bool resolver_has_used_file(const struct resolver *resolver, const char *file);

/* The class itself, or the first of its bases, that one of the stanza's patterns matches. */
const struct base *resolver_match_class(struct resolver *resolver, const struct stanza *stanza,
                                        enum stanza_key key, const struct type *type);

/* Remarks on what a setting resolved to. */
void resolver_remark(struct resolver *resolver, const struct stanza *stanza, enum stanza_key key,
                     const struct setting *setting, const char *outcome);

#endif
