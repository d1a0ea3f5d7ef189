/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Makes symbols and paths, which may hold any bytes, safe for a terminal, JSON or XML. */
#ifndef SUPPORT_TEXT_H
#define SUPPORT_TEXT_H

/* Replaces by '?', in place, each byte that is not part of printable UTF-8. Returns `text`. */
char *text_make_printable(char *text);

#endif
