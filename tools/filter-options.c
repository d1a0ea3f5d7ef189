/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "tools/filter-options.h"

#include "inspect/filter.h"

enum {
    OPTION_FOCUS = 256,
    OPTION_IGNORE,
};

static const struct argp_option options[] = {
    {"focus", OPTION_FOCUS, "PATTERN", 0,
     "Keep only the stacks in which this regular expression matches a function or a FILE:LINE", 0},
    {"ignore", OPTION_IGNORE, "PATTERN", 0, "Leave out the stacks in which this one matches", 0},
    {0},
};

static error_t parse_option(int key, char *argument, struct argp_state *state)
{
    enum pattern_kind kind = key == OPTION_FOCUS ? PATTERN_FOCUS : PATTERN_IGNORE;
    struct problem problem;

    if (key != OPTION_FOCUS && key != OPTION_IGNORE)
        return ARGP_ERR_UNKNOWN;
    if (!filter_add(state->input, kind, argument, &problem))
        argp_error(state, "%s", problem.text);
    return 0;
}

static const struct argp parser = {.options = options, .parser = parse_option};

const struct argp_child filter_options[] = {{.argp = &parser}, {0}};
