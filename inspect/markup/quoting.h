/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Strings in double quotes within a line of a log, as JSON and logfmt write them. */
#ifndef INSPECT_MARKUP_QUOTING_H
#define INSPECT_MARKUP_QUOTING_H

#include <stdbool.h>
#include <stdio.h>

/* The string that was found last. Both quotes are at the line's end if there are no more. */
struct quoting {
    const char *opening;
    const char *closing;
    const char *line_end;
};

struct quoting quoting_start(const char *line, const char *line_end);

/* Whether a place is in a string that the line also closes. Ask about places in rising order. */
bool quoting_covers(struct quoting *quoting, const char *place);

/* In place. Text that is not valid in a JSON string is left as it is. */
void quoting_unescape(char *text);

/* A stream that escapes what it is given, and passes that to `out` at once. */
FILE *quoting_open(FILE *out);

#endif
