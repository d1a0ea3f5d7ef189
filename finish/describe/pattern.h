/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Shell patterns over the qualified names of types and functions. */
#ifndef FINISH_DESCRIBE_PATTERN_H
#define FINISH_DESCRIBE_PATTERN_H

#include <stdbool.h>

#include "support/vector.h"

struct pattern {
    char *text;
    VECTOR(char *) identifiers; /* in the symbol of whatever matches; they save demangling */
};

struct pattern pattern_new(const char *text);
void pattern_free(struct pattern *pattern);

bool pattern_matches(const struct pattern *pattern, const char *name);

/* False if no function with this symbol can match, which is quick to tell. */
bool pattern_admits_symbol(const struct pattern *pattern, const char *symbol);

/* Matches the symbol's name as name_readable gives it. */
bool pattern_matches_symbol(const struct pattern *pattern, const char *symbol);

/* Whether it matches some part of that name, such as a template argument. */
bool pattern_occurs_in_symbol(const struct pattern *pattern, const char *symbol);

#endif
