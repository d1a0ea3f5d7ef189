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
static void find_identifiers(struct pattern *pattern)
{
    const char *text = pattern->text;
    int depth = 0;

    if (strpbrk(text, "[({\\") || strstr(text, "operator") || strstr(text, "std::") == text)
        return;
    for (const char *at = text; *at && depth >= 0;) {
        size_t length = 0;

        while (ISIDNUM(at[length]))
            length++;
        if (length > 0 && depth == 0)
            VECTOR_PUSH(&pattern->identifiers, xstrndup(at, length));
        depth += (*at == '<') - (*at == '>');
        at += length ? length : 1;
    }
}

struct pattern pattern_new(const char *text)
{
    struct pattern pattern = {.text = xstrdup(text)};

    find_identifiers(&pattern);
    return pattern;
}

void pattern_free(struct pattern *pattern)
{
    free(pattern->text);
    VECTOR_FOR_EACH (identifier, &pattern->identifiers)
        free(*identifier);
    VECTOR_FREE(&pattern->identifiers);
}

bool pattern_matches(const struct pattern *pattern, const char *name)
{
    return fnmatch(pattern->text, name, 0) == 0;
}

bool pattern_admits_symbol(const struct pattern *pattern, const char *symbol)
{
    VECTOR_FOR_EACH (identifier, &pattern->identifiers) {
        if (!strstr(symbol, *identifier))
            return false;
    }
    return true;
}

bool pattern_matches_symbol(const struct pattern *pattern, const char *symbol)
{
    if (!pattern_admits_symbol(pattern, symbol))
        return false;

    char *name = name_readable(symbol);
    bool matches = pattern_matches(pattern, name);

    free(name);
    return matches;
}

bool pattern_occurs_in_symbol(const struct pattern *pattern, const char *symbol)
{
    if (pattern->identifiers.count == 0 || !pattern_admits_symbol(pattern, symbol))
        return false;

    char *name = name_readable(symbol);
    char *anywhere = concat("*", pattern->text, "*", NULL);
    bool occurs = fnmatch(anywhere, name, 0) == 0;

    free(anywhere);
    free(name);
    return occurs;
}
