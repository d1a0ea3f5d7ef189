/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Shell patterns over the qualified names of types and functions. */
#ifndef FINISH_DESCRIBE_PATTERN_H
#define FINISH_DESCRIBE_PATTERN_H

#include <stdbool.h>

struct pattern {
    char *text;
    char *identifier; /* in the symbol of whatever matches, or NULL; it saves demangling */
};

struct pattern pattern_new(const char *text);
void pattern_free(struct pattern *pattern);

bool pattern_matches(const struct pattern *pattern, const char *name);

/* Matches the symbol's name as name_readable gives it. */
bool pattern_matches_symbol(const struct pattern *pattern, const char *symbol);

#endif
