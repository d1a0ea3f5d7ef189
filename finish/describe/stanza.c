/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Which keys each section takes, and what their values are. */
#include "finish/describe/stanza.h"

#include <libiberty/libiberty.h>
#include <libiberty/safe-ctype.h>
#include <string.h>
#include <strings.h>

#define BIT(number) (1U << (number))

enum value_kind {
    VALUE_PATTERN,
    VALUE_FLAG,
    VALUE_NAME,
    VALUE_PATH,
    VALUE_PATH_OR_NONE,
    VALUE_FORMULA,
};

static const struct {
    const char *name;
    enum value_kind value;
} keys[KEY_COUNT] = {
    [KEY_PROMISE] = {"promise", VALUE_PATTERN},
    [KEY_TYPE] = {"type", VALUE_PATTERN},
    [KEY_FUNCTION] = {"function", VALUE_PATTERN},
    [KEY_METHOD] = {"method", VALUE_NAME},
    [KEY_SHOW] = {"show", VALUE_FLAG},
    [KEY_AWAITER] = {"awaiter", VALUE_FORMULA},
    [KEY_CHILD] = {"child", VALUE_FORMULA},
    [KEY_INFER] = {"infer", VALUE_FLAG},
    [KEY_HOLDS] = {"holds", VALUE_FORMULA},
    [KEY_RETURN_ADDRESS] = {"return-address", VALUE_PATH},
    [KEY_SKIP_LAST] = {"skip-last", VALUE_FLAG},
    [KEY_ROOT] = {"root", VALUE_PATH_OR_NONE},
    [KEY_NEXT_ROOT] = {"next-root", VALUE_PATH},
    [KEY_STOP_FRAME] = {"stop-frame", VALUE_PATH},
    [KEY_TASK] = {"task", VALUE_FORMULA},
    [KEY_OUTER_TASK] = {"outer-task", VALUE_FORMULA},
};

/* Sets of keys. A section needs one key at least from each of its `needs`. */
static const struct {
    const char *name;
    unsigned needs[3];
    unsigned optional;
} sections[STANZA_KIND_COUNT] = {
    [STANZA_COROUTINE] = {"coroutine",
                          {BIT(KEY_PROMISE) | BIT(KEY_FUNCTION), BIT(KEY_AWAITER) | BIT(KEY_CHILD)},
                          BIT(KEY_INFER)},
    [STANZA_HOLDER] = {"holder", {BIT(KEY_TYPE), BIT(KEY_HOLDS)}, 0},
    [STANZA_NODE] = {"node",
                     {BIT(KEY_TYPE), BIT(KEY_AWAITER), BIT(KEY_RETURN_ADDRESS)},
                     BIT(KEY_SKIP_LAST)},
    [STANZA_OBJECT] = {"object",
                       {BIT(KEY_TYPE), BIT(KEY_METHOD)},
                       BIT(KEY_SHOW) | BIT(KEY_AWAITER)},
    [STANZA_ANCHOR] = {"anchor",
                       {BIT(KEY_FUNCTION)},
                       BIT(KEY_ROOT) | BIT(KEY_NEXT_ROOT) | BIT(KEY_STOP_FRAME) | BIT(KEY_TASK) |
                           BIT(KEY_OUTER_TASK)},
    [STANZA_WRAPPER] = {"wrapper", {BIT(KEY_FUNCTION)}, 0},
};

/* Letter case does not matter, and a hyphen may be typed as an underscore or a space. */
static bool is_spelling_of(const char *name, const char *typed)
{
    for (; *name; name++, typed++) {
        if (TOLOWER(*typed) != *name && !(*name == '-' && (*typed == '_' || *typed == ' ')))
            return false;
    }
    return *typed == '\0';
}

static bool fail_with_keys(struct problem *problem, char *start, unsigned set, const char *between)
{
    const char *separator = "";

    for (int key = 0; key < KEY_COUNT; key++) {
        if (set & BIT(key)) {
            start = reconcat(start, start, separator, "`", keys[key].name, "`", NULL);
            separator = between;
        }
    }
    fail(problem, "%s", start);
    free(start);
    return false;
}

bool stanza_kind_named(const char *section, enum stanza_kind *kind, struct problem *problem)
{
    for (*kind = 0; *kind < STANZA_KIND_COUNT; (*kind)++) {
        if (is_spelling_of(sections[*kind].name, section))
            return true;
    }
    return fail(
        problem,
        "unknown section [%s]; use [coroutine], [holder], [node], [object], [anchor] or [wrapper]",
        section);
}

static bool parse_flag(const char *text, bool *flag, struct problem *problem)
{
    *flag = strcasecmp(text, "yes") == 0 || strcasecmp(text, "true") == 0;
    if (*flag || strcasecmp(text, "no") == 0 || strcasecmp(text, "false") == 0)
        return true;
    return fail(problem, "expected `yes` or `no`, not `%s`", text);
}

static bool parse_value(enum stanza_key key, struct setting *setting, struct problem *problem)
{
    enum value_kind kind = keys[key].value;
    const struct formula *formula = &setting->formula;

    if (*setting->text == '\0')
        return fail(problem, "`%s` has no value", keys[key].name);
    if (kind == VALUE_PATTERN) {
        setting->pattern = pattern_new(setting->text);
        return true;
    }
    if (kind == VALUE_FLAG)
        return parse_flag(setting->text, &setting->flag, problem);
    if (!formula_parse(setting->text, &setting->formula, problem))
        return false;
    if (kind == VALUE_FORMULA ||
        (kind == VALUE_PATH_OR_NONE && formula->routes.count == 0 && !formula->is_not_known))
        return true;
    if (!formula_is_plain(formula))
        return fail(problem, "`%s` takes one path, with no `if` or `or`", keys[key].name);
    if (kind == VALUE_NAME && formula->routes.items[0].path.steps.count > 1)
        return fail(problem, "`%s` takes one name", keys[key].name);
    return true;
}

bool stanza_add_setting(struct stanza *stanza, const char *key_name, const char *value,
                        unsigned line, struct problem *problem)
{
    const unsigned *needs = sections[stanza->kind].needs;
    unsigned allowed = needs[0] | needs[1] | needs[2] | sections[stanza->kind].optional;
    enum stanza_key key = 0;

    while (key < KEY_COUNT && !((allowed & BIT(key)) && is_spelling_of(keys[key].name, key_name)))
        key++;
    if (key == KEY_COUNT) {
        char *start =
            xasprintf("[%s] has no key `%s`; it has ", sections[stanza->kind].name, key_name);

        return fail_with_keys(problem, start, allowed, ", ");
    }
    if (stanza_has(stanza, key) && (keys[key].value == VALUE_FLAG || keys[key].value == VALUE_NAME))
        return fail(problem, "`%s` is given twice", keys[key].name);
    VECTOR_PUSH(&stanza->settings[key], (struct setting){.line = line, .text = xstrdup(value)});

    struct setting *setting = VECTOR_LAST(&stanza->settings[key]);

    if (!parse_value(key, setting, problem))
        return false;
    if (stanza->kind == STANZA_NODE && setting->formula.routes.count > 1)
        return fail(problem, "a node's `awaiter` takes no `or`");
    return true;
}

static const char *first_name(const struct path *path)
{
    return path->steps.items[0].name;
}

static bool has_one_start(const struct formula *formula)
{
    VECTOR_FOR_EACH (route, &formula->routes) {
        const char *start = first_name(&formula->routes.items[0].path);

        if (strcmp(first_name(&route->path), start) != 0)
            return false;
        VECTOR_FOR_EACH (condition, &route->conditions) {
            bool has_other = condition->comparand >= COMPARAND_WORD;

            if (strcmp(first_name(&condition->path), start) != 0 ||
                (has_other && strcmp(first_name(&condition->other), start) != 0))
                return false;
        }
    }
    return true;
}

static bool check_anchor(const struct stanza *stanza, struct problem *problem)
{
    enum stanza_key task = stanza_has(stanza, KEY_TASK) ? KEY_TASK : KEY_OUTER_TASK;

    if (stanza_has(stanza, KEY_TASK) && stanza_has(stanza, KEY_OUTER_TASK))
        return fail(problem, "[anchor] takes `task` or `outer-task`, not both");
    if (stanza_has(stanza, KEY_ROOT))
        return stanza_has(stanza, task) || fail(problem, "`root` needs `task` or `outer-task`");
    if (stanza_has(stanza, KEY_NEXT_ROOT) || stanza_has(stanza, KEY_STOP_FRAME))
        return fail(problem, "`next-root` and `stop-frame` need `root`");
    VECTOR_FOR_EACH (setting, &stanza->settings[task]) {
        if (!has_one_start(&setting->formula))
            return fail(problem, "all paths in `%s` must start at one variable", keys[task].name);
    }
    return true;
}

bool stanza_check_complete(const struct stanza *stanza, struct problem *problem)
{
    unsigned given = 0;

    for (int key = 0; key < KEY_COUNT; key++)
        given |= stanza_has(stanza, key) ? BIT(key) : 0;
    for (size_t i = 0; i < ARRAY_SIZE(sections->needs); i++) {
        unsigned needs = sections[stanza->kind].needs[i];

        if (needs && !(given & needs))
            return fail_with_keys(problem, xasprintf("[%s] needs ", sections[stanza->kind].name),
                                  needs, " or ");
    }
    return stanza->kind != STANZA_ANCHOR || check_anchor(stanza, problem);
}

void stanza_free(struct stanza *stanza)
{
    for (int key = 0; key < KEY_COUNT; key++) {
        VECTOR_FOR_EACH (setting, &stanza->settings[key]) {
            free(setting->text);
            pattern_free(&setting->pattern);
            formula_free(&setting->formula);
        }
        VECTOR_FREE(&stanza->settings[key]);
    }
    free(stanza->file);
}

const char *stanza_key_name(enum stanza_key key)
{
    return keys[key].name;
}

bool stanza_has(const struct stanza *stanza, enum stanza_key key)
{
    return stanza->settings[key].count > 0;
}

bool stanza_flag(const struct stanza *stanza, enum stanza_key key, bool by_default)
{
    return stanza_has(stanza, key) ? stanza->settings[key].items[0].flag : by_default;
}

bool stanza_matches(const struct stanza *stanza, enum stanza_key key, const char *name)
{
    VECTOR_FOR_EACH (setting, &stanza->settings[key]) {
        if (pattern_matches(&setting->pattern, name))
            return true;
    }
    return false;
}

bool stanza_matches_symbol(const struct stanza *stanza, const char *symbol)
{
    VECTOR_FOR_EACH (setting, &stanza->settings[KEY_FUNCTION]) {
        if (pattern_matches_symbol(&setting->pattern, symbol))
            return true;
    }
    return false;
}
