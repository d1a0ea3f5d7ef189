/* SPDX-License-Identifier: GPL-3.0-or-later */
/* libiberty demangles; lowering.c undoes what compilers do to a name. */
#include "binary/names.h"

#include <libiberty/demangle.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "binary/lowering.h"
#include "support/text.h"

/* libiberty's own limit is 1024 characters, which templates pass. This one bounds its stack. */
enum {
    LONGEST_DEMANGLED_SYMBOL = 16384
};

enum {
    LONGEST_UNABBREVIATED_NAME = 100
};

static char *demangle(const char *symbol, int options)
{
    if (strlen(symbol) <= LONGEST_DEMANGLED_SYMBOL)
        options |= DMGL_NO_RECURSE_LIMIT;

    char *name = cplus_demangle(symbol, options | DMGL_AUTO | DMGL_ANSI);

    return name ? name : xstrdup(symbol);
}

static void drop_abi_tags(char *name)
{
    char *tag = name;

    while ((tag = strstr(tag, "[abi:")) && strchr(tag, ']'))
        text_erase(tag, strchr(tag, ']') + 1);
}

char *name_demangled(const char *symbol)
{
    return demangle(symbol, DMGL_PARAMS);
}

char *name_readable(const char *symbol)
{
    char *original = xstrndup(symbol, strcspn(symbol, "@"));

    restore_original_symbol(original);

    char *name = demangle(original, DMGL_NO_OPTS);

    free(original);
    drop_frame_parameters(name);
    drop_abi_tags(name);
    return name;
}

/* The length of what must be taken as one piece, since its angle brackets are not brackets. */
static size_t token_length(const char *text)
{
    static const char *const operators[] = {
        "operator<=>", "operator<<", "operator>>", "operator->", "operator<", "operator>",
    };

    for (size_t i = 0; i < ARRAY_SIZE(operators); i++) {
        if (starts_with(text, operators[i]))
            return strlen(operators[i]);
    }
    return 1;
}

static char *replace_arguments(const char *name, const char *stand_in)
{
    char *abbreviated = xcalloc(strlen(name) + 1, strlen(stand_in) + 1);
    char *end = abbreviated;
    int depth = 0;

    for (const char *token = name; *token; token += token_length(token)) {
        if (depth == 0)
            end = *token == '<' ? stpcpy(end, stand_in) : mempcpy(end, token, token_length(token));
        depth += (*token == '<') - (*token == '>' && depth > 0);
    }
    return abbreviated;
}

char *name_abbreviated(const char *name)
{
    return strlen(name) <= LONGEST_UNABBREVIATED_NAME ? xstrdup(name)
                                                      : replace_arguments(name, "<...>");
}

char *name_without_arguments(const char *name)
{
    return replace_arguments(name, "");
}
