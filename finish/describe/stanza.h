/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A stanza is one section of a runtime description. This is the language: its sections and keys. */
#ifndef FINISH_DESCRIBE_STANZA_H
#define FINISH_DESCRIBE_STANZA_H

#include "finish/describe/formula.h"
#include "finish/describe/pattern.h"

enum stanza_kind {
    STANZA_COROUTINE,
    STANZA_HOLDER,
    STANZA_NODE,
    STANZA_OBJECT,
    STANZA_ANCHOR,
    STANZA_WRAPPER,
    STANZA_KIND_COUNT
};

enum stanza_key {
    KEY_PROMISE,
    KEY_TYPE,
    KEY_FUNCTION,
    KEY_METHOD,
    KEY_SHOW,
    KEY_AWAITER,
    KEY_CHILD,
    KEY_INFER,
    KEY_HOLDS,
    KEY_RETURN_ADDRESS,
    KEY_SKIP_LAST,
    KEY_ROOT,
    KEY_NEXT_ROOT,
    KEY_STOP_FRAME,
    KEY_TASK,
    KEY_OUTER_TASK,
    KEY_COUNT
};

/* One `key = value` line. Its key decides which of the last three members holds the value. */
struct setting {
    unsigned line;
    char *text;
    struct pattern pattern;
    struct formula formula;
    bool flag;
};

struct stanza {
    enum stanza_kind kind;
    char *file; /* as messages name it */
    unsigned line;
    bool is_shipped;
    /* Of several patterns any may match. Of several formulas, the first that fits is used. */
    VECTOR(struct setting) settings[KEY_COUNT];
};

struct descriptions {
    VECTOR(struct stanza) stanzas; /* the user's, then the shipped ones */
};

/* These three build a stanza. Their problems do not name the file or the line. */
bool stanza_kind_named(const char *section, enum stanza_kind *kind, struct problem *problem);
bool stanza_add_setting(struct stanza *stanza, const char *key, const char *value, unsigned line,
                        struct problem *problem);
bool stanza_check_complete(const struct stanza *stanza, struct problem *problem);
void stanza_free(struct stanza *stanza);

const char *stanza_key_name(enum stanza_key key);
bool stanza_has(const struct stanza *stanza, enum stanza_key key);
bool stanza_flag(const struct stanza *stanza, enum stanza_key key, bool by_default);
bool stanza_matches(const struct stanza *stanza, enum stanza_key key, const char *name);
bool stanza_matches_symbol(const struct stanza *stanza, const char *symbol);

#endif
