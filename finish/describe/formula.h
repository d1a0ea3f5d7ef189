/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The expressions of a runtime description, parsed:
 *
 *   formula   = "none" | "not known" | route { "or" route }
 *   route     = path [ "if" condition { "and" condition } ]
 *   condition = path ( "==" | "!=" ) value | "suspended"
 *   value     = constant | ( path | "sizeof...(" path ")" ) [ "+" number ]
 *   path      = ( name | "pthread_key(" name ")" ) { step }
 *   step      = "." name | "->" name | "[" number "]" | ".as(" type ")" | ".clear_bits(" number ")"
 *   type      = "decltype(" name "())" | any text with balanced parentheses
 */
#ifndef FINISH_DESCRIBE_FORMULA_H
#define FINISH_DESCRIBE_FORMULA_H

#include "support/diagnostic.h"
#include "support/vector.h"

enum path_step_kind {
    PATH_NAME,        /* a member; as the first step, it may be a variable */
    PATH_PTHREAD_KEY, /* what this thread's value for the key points at */
    PATH_DEREFERENCE,
    PATH_INDEX,
    PATH_CAST,           /* to the type `name` with `number` stars */
    PATH_CAST_TO_RESULT, /* to the class that the method `name` returns */
    PATH_CLEAR_BITS,
};

struct path_step {
    enum path_step_kind kind;
    char *name;
    uint32_t number;
};

struct path {
    VECTOR(struct path_step) steps; /* at least one */
};

/* What a condition's path is compared with, once `value` has been added. */
enum comparand {
    COMPARAND_ZERO,
    COMPARAND_ENUMERATOR, /* that `other` names */
    COMPARAND_WORD,       /* at `other` */
    COMPARAND_PACK_SIZE,  /* of the class that `other` is or points at */
};

struct guard {
    struct path path;
    bool is_equal;
    enum comparand comparand;
    struct path other;
    uint16_t value;
};

struct route {
    struct path path;
    VECTOR(struct guard) conditions;
    bool needs_suspension;
};

struct formula {
    VECTOR(struct route) routes; /* tried in turn at run time; empty for the other two forms */
    bool is_not_known;
};

/* The formula needs freeing after a failure too. */
bool formula_parse(const char *text, struct formula *formula, struct problem *problem);
void formula_free(struct formula *formula);

/* Whether it is one path with no condition. */
bool formula_is_plain(const struct formula *formula);

#endif
