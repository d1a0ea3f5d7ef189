/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "support/diagnostic.h"

#include <stdarg.h>
#include <stdio.h>

bool fail(struct problem *problem, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(problem->text, sizeof problem->text, format, arguments);
    va_end(arguments);
    return false;
}

static void report(const char *subject, const char *severity, const char *format, va_list arguments)
{
    fflush(stdout);
    fputs(PACKAGE_NAME ": ", stderr);
    if (subject)
        fprintf(stderr, "%s: ", subject);
    fprintf(stderr, "%s: ", severity);
    vfprintf(stderr, format, arguments);
    fputc('\n', stderr);
}

void report_error(const char *subject, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    report(subject, "error", format, arguments);
    va_end(arguments);
}

void report_warning(const char *subject, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    report(subject, "warning", format, arguments);
    va_end(arguments);
}
