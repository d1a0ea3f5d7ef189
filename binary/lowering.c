/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A compiler splits a coroutine into clones that share a stem: STEM.actor and STEM.destroy under
 * GCC; STEM (the ramp), STEM.resume and STEM.destroy under clang. Link-time optimisation may
 * append more. GCC also gives its clones one parameter, a pointer to the type `RAMP.Frame`, and
 * drops their template arguments, so the true name is the ramp's symbol inside that type's name.
 */
#include "binary/lowering.h"

#include <fnmatch.h>
#include <libiberty/libiberty.h>
#include <libiberty/safe-ctype.h>
#include <stdlib.h>

#include "support/text.h"

#define MANGLED_PREFIX "_Z"
#define FRAME_TYPE_SUFFIX ".Frame"

const struct body_variables gcc_variables = {"frame_ptr", "_Coro_promise"};
const struct body_variables clang_variables = {"__coro_frame", "__promise"};

static const char *const clone_suffixes[] = {
    ".actor", ".destroy", ".resume",    ".cleanup",    ".cold",   ".lto_priv",
    ".llvm",  ".part",    ".constprop", ".localalias", ".__uniq", ".isra",
};

/* Whether only marks of link-time optimisation follow, and none of another kind of clone. */
static bool is_renaming(const char *rest)
{
    static const char *const marks[] = {".lto_priv.", ".llvm.", ".__uniq.", "."};

    for (size_t i = 0; *rest && i < ARRAY_SIZE(marks); i++) {
        size_t length = strlen(marks[i]);
        size_t digits = strncmp(rest, marks[i], length) ? 0 : strspn(rest + length, "0123456789");

        if (digits > 0)
            return is_renaming(rest + length + digits);
    }
    return *rest == '\0';
}

static bool is_clone(const char *name, const char *suffix, struct stem *stem)
{
    const char *found = strstr(name, suffix);

    if (!found || !is_renaming(found + strlen(suffix)))
        return false;
    *stem = (struct stem){name, found - name};
    return true;
}

bool is_cold_part_name(const char *symbol)
{
    struct stem stem;

    return is_clone(symbol, ".cold", &stem);
}

enum compiler compiler_of_body(const char *symbol, struct stem *stem)
{
    if (is_clone(symbol, ".actor", stem))
        return COMPILER_GCC;
    return is_clone(symbol, ".resume", stem) ? COMPILER_CLANG : COMPILER_NONE;
}

bool is_body_name(const char *symbol)
{
    struct stem stem;

    return compiler_of_body(symbol, &stem) != COMPILER_NONE;
}

bool is_body_part_name(const char *symbol)
{
    struct stem stem = {symbol, strlen(symbol)};

    is_clone(symbol, ".cold", &stem);

    char *whole = xstrndup(stem.text, stem.length);
    bool is_body = is_body_name(whole);

    free(whole);
    return is_body;
}

bool is_destroy_name(const char *symbol, struct stem *stem)
{
    return is_clone(symbol, ".destroy", stem);
}

bool is_cleanup_name(const char *symbol)
{
    return strstr(symbol, ".cleanup");
}

bool is_await_wrapper_name(const char *symbol)
{
    return strstr(symbol, ".__await_suspend_wrapper__");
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
    text_erase(symbol, ramp);
}

void restore_original_symbol(char *symbol)
{
    if (drop_clone_suffixes(symbol))
        replace_by_ramp(symbol);
}

/* GCC scopes what is local to a coroutine by its clone: `f(f()::_Z1fv.Frame*)::{lambda()#1}`. */
void drop_frame_parameters(char *name)
{
    static const char ending[] = FRAME_TYPE_SUFFIX "*)";
    char *found;

    while ((found = strstr(name, ending))) {
        char *start = found;

        for (int depth = 1; depth > 0 && start > name;) {
            start--;
            depth += (*start == ')') - (*start == '(');
        }
        text_erase(start, found + strlen(ending));
    }
}

enum variable_role variable_role(const char *name)
{
    static const char compilers_own[] = "@(_Coro_*|__coro_*|Is|Fs|@(Aw|Yd|T0)+([0-9])|*.*)";

    if (strcmp(name, gcc_variables.promise) == 0 || strcmp(name, clang_variables.promise) == 0)
        return VARIABLE_PROMISE;
    if (strcmp(name, gcc_variables.frame) == 0)
        return VARIABLE_FRAME_PARAMETER;
    return fnmatch(compilers_own, name, FNM_EXTMATCH) == 0 ? VARIABLE_COMPILERS : VARIABLE_USERS;
}

bool is_member_for_local(const char *member, const char *local)
{
    size_t length = strlen(local);

    if (!member || strncmp(member, local, length) != 0)
        return false;

    const char *suffix = member + length;

    return suffix[0] == '_' && ISDIGIT(suffix[1]) && suffix[strspn(suffix, "_0123456789")] == '\0';
}
