/* SPDX-License-Identifier: GPL-3.0-or-later */
/* --focus and --ignore, for each subcommand that has stacks. */
#ifndef TOOLS_FILTER_OPTIONS_H
#define TOOLS_FILTER_OPTIONS_H

#include <argp.h>

/* The children for a parser, whose first child input must be a struct stack_filter. */
extern const struct argp_child filter_options[];

#endif
