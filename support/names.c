/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * libiberty demangles; this file undoes what compilers do to a coroutine's name. clang appends a
 * suffix. GCC also gives its clones one parameter, a pointer to the type `RAMP.Frame`, and drops
 * their template arguments, so the true name is the ramp's symbol inside that type's name.
 */
#include "support/names.h"

#include <libiberty/demangle.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "support/text.h"

#define MANGLED_PREFIX "_Z"
#define FRAME_TYPE_SUFFIX ".Frame"

/* libiberty's own limit is 1024 characters, which templates pass. This one bounds its stack. */
enum {
    LONGEST_DEMANGLED_SYMBOL = 16384
};

enum {
    LONGEST_UNABBREVIATED_NAME = 100
};

static const char *const clone_suffixes[] = {
    ".actor", ".destroy", ".resume",    ".cleanup",    ".cold",   ".lto_priv",
    ".llvm",  ".part",    ".constprop", ".localalias", ".__uniq", ".isra",
};

static void erase(char *start, const char *end)
{
    memmove(start, end, strlen(end) + 1);
}

static char *demangle(const char *symbol, int options)
{
    if (strlen(symbol) <= LONGEST_DEMANGLED_SYMBOL)
        options |= DMGL_NO_RECURSE_LIMIT;

    char *name = cplus_demangle(symbol, options | DMGL_AUTO | DMGL_ANSI);

    return name ? name : xstrdup(symbol);
}

static bool is_clone_suffix(const char *text)
{
    for (size_t i = 0; i < ARRAY_SIZE(clone_suffixes); i++) {
        size_t length = strlen(clone_suffixes[i]);

        if (starts_with(text, clone_suffixes[i]) && (text[length] == '.' || text[length] == '\0'))
            return true;
    }
    return false;
}

/* Returns whether there were any. */
static bool drop_clone_suffixes(char *symbol)
{
    for (char *dot = strchr(symbol, '.'); dot; dot = strchr(dot + 1, '.')) {
        if (dot > symbol && is_clone_suffix(dot)) {
            *dot = '\0';
            return true;
        }
    }
    return false;
}

/* Where the mangled identifier `<length>_Z...` that ends at `end` starts, or NULL. */
static const char *embedded_symbol(const char *symbol, const char *end)
{
    for (const char *start = strstr(symbol + 1, MANGLED_PREFIX); start && start < end;
         start = strstr(start + 1, MANGLED_PREFIX)) {
        char length[24];
        int digits = snprintf(length, sizeof length, "%td", end - start);

        if (start - symbol > digits && starts_with(start - digits, length))
            return start;
    }
    return NULL;
}

/* Turns the symbol of one of GCC's coroutine clones, less its suffixes, into its ramp's. */
static void replace_by_ramp(char *symbol)
{
    char *suffix = strrchr(symbol, '.');

    if (!suffix || !starts_with(suffix, FRAME_TYPE_SUFFIX))
        return;

    /* `E` closes a nested name. Anything else means that the frame is not the last parameter. */
    const char *end = suffix + strlen(FRAME_TYPE_SUFFIX);
    const char *ramp = embedded_symbol(symbol, end);

    if (!ramp || end[*end == 'E'] != '\0')
        return;
    *suffix = '\0';
    erase(symbol, ramp);
}

/* GCC scopes what is local to a coroutine by its clone: `f(f()::_Z1fv.Frame*)::{lambda()#1}`. */
static void drop_frame_parameters(char *name)
{
    static const char ending[] = FRAME_TYPE_SUFFIX "*)";
    char *found;

    while ((found = strstr(name, ending))) {
        char *start = found;

        for (int depth = 1; depth > 0 && start > name;) {
            start--;
            depth += (*start == ')') - (*start == '(');
        }
        erase(start, found + strlen(ending));
    }
}

static void drop_abi_tags(char *name)
{
    char *tag = name;

    while ((tag = strstr(tag, "[abi:")) && strchr(tag, ']'))
        erase(tag, strchr(tag, ']') + 1);
}

char *name_demangled(const char *symbol)
{
    return demangle(symbol, DMGL_PARAMS);
}

char *name_readable(const char *symbol)
{
    char *original = xstrndup(symbol, strcspn(symbol, "@"));

    if (drop_clone_suffixes(original))
        replace_by_ramp(original);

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

char *name_abbreviated(const char *name)
{
    static const char elided[] = "<...";

    if (strlen(name) <= LONGEST_UNABBREVIATED_NAME)
        return xstrdup(name);

    char *abbreviated = xcalloc(strlen(name) + 1, strlen(elided));
    char *end = abbreviated;
    int depth = 0;

    for (const char *token = name; *token; token += token_length(token)) {
        depth -= *token == '>' && depth > 0;
        if (depth == 0)
            end = *token == '<' ? stpcpy(end, elided) : mempcpy(end, token, token_length(token));
        depth += *token == '<';
    }
    return abbreviated;
}
