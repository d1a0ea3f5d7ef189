/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A program has many symbols and few match, so most are ruled out before they are demangled. */
#include "finish/describe/pattern.h"

#include <fnmatch.h>
#include <libiberty/libiberty.h>
#include <libiberty/safe-ctype.h>
#include <stdlib.h>
#include <string.h>

#include "binary/names.h"

/* Mangling spells out every identifier but operators, built-in types and some names in std. */
static char *last_identifier(const char *text)
{
    const char *start = NULL;
    size_t length = 0;
    int depth = 0;

    if (strpbrk(text, "[({\\") || strstr(text, "operator") || strstr(text, "std::") == text)
        return NULL;
    for (const char *at = text; *at; at++) {
        depth += (*at == '<') - (*at == '>');
        if (depth < 0)
            return NULL;
        if (depth > 0 || !ISIDNUM(*at))
            continue;
        if (at == text || !ISIDNUM(at[-1]))
            start = at;
        length = at + 1 - start;
    }
    return start ? xstrndup(start, length) : NULL;
}

struct pattern pattern_new(const char *text)
{
    return (struct pattern){xstrdup(text), last_identifier(text)};
}

void pattern_free(struct pattern *pattern)
{
    free(pattern->text);
    free(pattern->identifier);
}

bool pattern_matches(const struct pattern *pattern, const char *name)
{
    return fnmatch(pattern->text, name, 0) == 0;
}

bool pattern_matches_symbol(const struct pattern *pattern, const char *symbol)
{
    if (pattern->identifier && !strstr(symbol, pattern->identifier))
        return false;

    char *name = name_readable(symbol);
    bool matches = pattern_matches(pattern, name);

    free(name);
    return matches;
}
