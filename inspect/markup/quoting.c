/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/markup/quoting.h"

#include <libiberty/libiberty.h>
#include <string.h>

#include "support/json-values.h"

static const char *next_quote(const char *at, const char *end)
{
    while (at < end && *at != '"')
        at += *at == '\\' && at + 1 < end ? 2 : 1;
    return at;
}

struct quoting quoting_start(const char *line, const char *line_end)
{
    const char *opening = next_quote(line, line_end);

    return (struct quoting){
        .opening = opening,
        .closing = opening < line_end ? next_quote(opening + 1, line_end) : line_end,
        .line_end = line_end,
    };
}

bool quoting_covers(struct quoting *quoting, const char *place)
{
    while (quoting->closing < place)
        *quoting = quoting_start(quoting->closing + 1, quoting->line_end);
    return quoting->opening < place && quoting->closing < quoting->line_end;
}

void quoting_unescape(char *text)
{
    char *quoted = xasprintf("\"%s\"", text);
    json_object *plain = json_tokener_parse(quoted);

    if (plain)
        snprintf(text, strlen(text) + 1, "%s", json_object_get_string(plain));
    json_object_put(plain);
    free(quoted);
}

static ssize_t write_escaped(void *out, const char *text, size_t size)
{
    json_object *string = json_object_new_string_len(text, (int)size);
    size_t length;
    const char *quoted = json_object_to_json_string_length(string, JSON_ONE_LINE, &length);

    fwrite(quoted + 1, 1, length - 2, out);
    json_object_put(string);
    return (ssize_t)size;
}

FILE *quoting_open(FILE *out)
{
    FILE *escaping = fopencookie(out, "w", (cookie_io_functions_t){.write = write_escaped});

    if (!escaping)
        xmalloc_failed(BUFSIZ);
    setvbuf(escaping, NULL, _IONBF, 0);
    return escaping;
}
