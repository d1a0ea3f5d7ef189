/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Symbols, paths and build IDs, which may hold any bytes, as text for a terminal, JSON or XML. */
#ifndef SUPPORT_TEXT_H
#define SUPPORT_TEXT_H

#include <stdbool.h>
#include <string.h>

static inline bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* Closes up a string over its characters from `start` to just before `end`. */
static inline void text_erase(char *start, const char *end)
{
    memmove(start, end, strlen(end) + 1);
}

/* Two lower-case digits for each byte. The caller frees it. */
char *text_in_hex(const void *bytes, size_t size);

/* Replaces by '?', in place, each byte that is not part of printable UTF-8. Returns `text`. */
char *text_make_printable(char *text);

#endif
