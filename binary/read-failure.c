/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "binary/read-failure.h"

#include <elfutils/libdw.h>
#include <libiberty/libiberty.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "support/text.h"

static char *_Atomic first_failure;

void read_failure_note(const char *format, ...)
{
    va_list arguments;
    char *none = NULL;

    if (first_failure)
        return;
    va_start(arguments, format);

    char *text = xvasprintf(format, arguments);

    va_end(arguments);
    if (!atomic_compare_exchange_strong(&first_failure, &none, text))
        free(text);
}

void read_failure_note_libdw(void)
{
    read_failure_note("libdw cannot read some of the debug information (%s); if the file is not "
                      "damaged, try a newer elfutils",
                      dwarf_errmsg(-1));
}

char *read_failure_take(void)
{
    char *text = atomic_exchange(&first_failure, NULL);

    if (!text)
        return NULL;
    return reconcat(text, "traces may lack lines or awaiters, since ", text_make_printable(text),
                    NULL);
}
