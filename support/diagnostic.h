/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Messages for the user, in a compiler's manner: "sframe-coro: FILE: warning: what; what to do". */
#ifndef SUPPORT_DIAGNOSTIC_H
#define SUPPORT_DIAGNOSTIC_H

#include <stdbool.h>

#define PRINTF_LIKE(format, first) __attribute__((__format__(__printf__, format, first)))

/* The exit status of a wrong call, beside EXIT_SUCCESS and EXIT_FAILURE. */
enum {
    EXIT_USAGE = 2
};

/* Why a step failed. The caller decides whether that is an error or a warning. */
struct problem {
    char text[1024];
};

/* Records the cause and returns false, so that a step can end with `return fail(...)`. */
bool fail(struct problem *problem, const char *format, ...) PRINTF_LIKE(2, 3);

/* One line on standard error. `subject` is a file, a "file:line", or NULL. */
void report_error(const char *subject, const char *format, ...) PRINTF_LIKE(2, 3);
void report_warning(const char *subject, const char *format, ...) PRINTF_LIKE(2, 3);

#endif
