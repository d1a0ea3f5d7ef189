/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A recursive-descent parser for the grammar in formula.h. */
#include "finish/describe/formula.h"

#include <libiberty/libiberty.h>
#include <libiberty/safe-ctype.h>
#include <limits.h>
#include <string.h>
#include <strings.h>

struct parser {
    const char *at;
    struct problem *problem;
};

static void skip_spaces(struct parser *parser)
{
    while (ISSPACE(*parser->at))
        parser->at++;
}

/* C++ allows letters beyond ASCII in a name. */
static bool is_name_part(char byte)
{
    return ISIDNUM(byte) || (unsigned char)byte > SCHAR_MAX;
}

static bool accept(struct parser *parser, const char *token)
{
    size_t length = strlen(token);

    skip_spaces(parser);
    if (strncasecmp(parser->at, token, length) != 0)
        return false;
    if (ISIDNUM(token[length - 1]) && is_name_part(parser->at[length]))
        return false;
    parser->at += length;
    return true;
}

/* A member may have the name of one of the language's functions, so look for the parenthesis. */
static bool accept_call(struct parser *parser, const char *function)
{
    const char *start = parser->at;

    if (accept(parser, function) && accept(parser, "("))
        return true;
    parser->at = start;
    return false;
}

static bool expected(struct parser *parser, const char *what)
{
    skip_spaces(parser);
    if (*parser->at == '\0')
        return fail(parser->problem, "expected %s at the end of the line", what);
    return fail(parser->problem, "expected %s before `%s`", what, parser->at);
}

static bool parse_closing(struct parser *parser, const char *token)
{
    return accept(parser, token) || expected(parser, *token == ']' ? "`]`" : "`)`");
}

static bool parse_name(struct parser *parser, char **name)
{
    skip_spaces(parser);

    const char *end = parser->at;

    if (!is_name_part(*end) || ISDIGIT(*end))
        return expected(parser, "a name");
    while (is_name_part(*end) || strncmp(end, "::", 2) == 0)
        end += *end == ':' ? 2 : 1;
    *name = xstrndup(parser->at, end - parser->at);
    parser->at = end;
    return true;
}

static bool parse_number(struct parser *parser, uint32_t *number)
{
    char *end;

    skip_spaces(parser);
    if (!ISDIGIT(*parser->at))
        return expected(parser, "a number");

    unsigned long value = strtoul(parser->at, &end, 0);

    if (value > UINT16_MAX)
        return expected(parser, "a number up to 65535");
    *number = value;
    parser->at = end;
    return true;
}

static bool parse_type(struct parser *parser, struct path_step *step)
{
    if (accept_call(parser, "decltype")) {
        step->kind = PATH_CAST_TO_RESULT;
        return parse_name(parser, &step->name) &&
               (accept(parser, "(") || expected(parser, "`(`")) && parse_closing(parser, ")") &&
               parse_closing(parser, ")");
    }
    skip_spaces(parser);

    const char *start = parser->at;

    for (int depth = 0; *parser->at && (depth > 0 || *parser->at != ')'); parser->at++)
        depth += (*parser->at == '(') - (*parser->at == ')');

    const char *end = parser->at;

    for (; end > start && (end[-1] == '*' || ISSPACE(end[-1])); end--)
        step->number += end[-1] == '*';
    if (end == start)
        return expected(parser, "a type");
    step->name = xstrndup(start, end - start);
    return true;
}

static struct path_step *add_step(struct path *path, enum path_step_kind kind)
{
    VECTOR_PUSH(&path->steps, (struct path_step){.kind = kind});
    return VECTOR_LAST(&path->steps);
}

static bool parse_after_dot(struct parser *parser, struct path *path)
{
    if (accept_call(parser, "as"))
        return parse_type(parser, add_step(path, PATH_CAST)) && parse_closing(parser, ")");
    if (accept_call(parser, "clear_bits"))
        return parse_number(parser, &add_step(path, PATH_CLEAR_BITS)->number) &&
               parse_closing(parser, ")");
    return parse_name(parser, &add_step(path, PATH_NAME)->name);
}

static bool parse_path(struct parser *parser, struct path *path)
{
    bool is_sound;

    if (accept_call(parser, "pthread_key"))
        is_sound = parse_name(parser, &add_step(path, PATH_PTHREAD_KEY)->name) &&
                   parse_closing(parser, ")");
    else
        is_sound = parse_name(parser, &add_step(path, PATH_NAME)->name);

    while (is_sound) {
        if (accept(parser, "->")) {
            add_step(path, PATH_DEREFERENCE);
            is_sound = parse_after_dot(parser, path);
        } else if (accept(parser, ".")) {
            is_sound = parse_after_dot(parser, path);
        } else if (accept(parser, "[")) {
            is_sound = parse_number(parser, &add_step(path, PATH_INDEX)->number) &&
                       parse_closing(parser, "]");
        } else {
            break;
        }
    }
    return is_sound;
}

static bool parse_comparand(struct parser *parser, struct guard *condition, uint32_t *addend)
{
    bool is_pack = accept_call(parser, "sizeof...");

    condition->comparand = is_pack ? COMPARAND_PACK_SIZE : COMPARAND_WORD;
    if (!parse_path(parser, &condition->other) || (is_pack && !parse_closing(parser, ")")))
        return false;
    if (accept(parser, "+")) {
        if (!parse_number(parser, addend))
            return false;
    } else if (!is_pack && condition->other.steps.count == 1) {
        condition->comparand = COMPARAND_ENUMERATOR;
    }
    return condition->is_equal || condition->comparand != COMPARAND_WORD ||
           fail(parser->problem, "two paths can be compared only with `==`");
}

static bool parse_condition(struct parser *parser, struct guard *condition)
{
    uint32_t number = 0;
    bool is_sound = true;

    if (!parse_path(parser, &condition->path))
        return false;
    condition->is_equal = accept(parser, "==");
    if (!condition->is_equal && !accept(parser, "!="))
        return expected(parser, "`==` or `!=`");
    if (accept(parser, "false") || accept(parser, "nullptr"))
        number = 0;
    else if (accept(parser, "true"))
        number = 1;
    else if (is_name_part(*parser->at) && !ISDIGIT(*parser->at))
        is_sound = parse_comparand(parser, condition, &number);
    else
        is_sound = parse_number(parser, &number);
    condition->value = number;
    return is_sound;
}

/* A member may be called `suspended` too, so look at what follows. */
static bool accept_suspended(struct parser *parser)
{
    struct parser ahead = *parser;

    if (!accept(&ahead, "suspended"))
        return false;
    skip_spaces(&ahead);
    if (*ahead.at != '\0' && !ISALPHA(*ahead.at))
        return false;
    *parser = ahead;
    return true;
}

static bool parse_route(struct parser *parser, struct route *route)
{
    if (!parse_path(parser, &route->path))
        return false;
    if (!accept(parser, "if"))
        return true;
    do {
        if (accept_suspended(parser)) {
            route->needs_suspension = true;
            continue;
        }
        VECTOR_PUSH(&route->conditions, (struct guard){0});
        if (!parse_condition(parser, VECTOR_LAST(&route->conditions)))
            return false;
    } while (accept(parser, "and"));
    return true;
}

bool formula_parse(const char *text, struct formula *formula, struct problem *problem)
{
    struct parser parser = {text, problem};
    struct parser ahead = parser;

    *formula = (struct formula){.is_not_known = accept(&ahead, "not") && accept(&ahead, "known") &&
                                                *ahead.at == '\0'};
    if (formula->is_not_known || strcasecmp(text, "none") == 0)
        return true;
    do {
        VECTOR_PUSH(&formula->routes, (struct route){0});
        if (!parse_route(&parser, VECTOR_LAST(&formula->routes)))
            return false;
    } while (accept(&parser, "or"));
    return *parser.at == '\0' || expected(&parser, "`.`, `->`, `[`, `if` or `or`");
}

static void path_free(struct path *path)
{
    VECTOR_FOR_EACH (step, &path->steps)
        free(step->name);
    VECTOR_FREE(&path->steps);
}

void formula_free(struct formula *formula)
{
    VECTOR_FOR_EACH (route, &formula->routes) {
        path_free(&route->path);
        VECTOR_FOR_EACH (condition, &route->conditions) {
            path_free(&condition->path);
            path_free(&condition->other);
        }
        VECTOR_FREE(&route->conditions);
    }
    VECTOR_FREE(&formula->routes);
}

bool formula_is_plain(const struct formula *formula)
{
    const struct route *first = formula->routes.items;

    return formula->routes.count == 1 && first->conditions.count == 0 && !first->needs_suspension;
}
