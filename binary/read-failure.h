/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Tells what could not be read from what is not there. A look-up answers "nothing" for both, so
 * that the work goes on, and notes a failure here. Whoever ends the work tells the user.
 *
 * As with libdw's own error number there is no handle, since an entry does not lead to its image.
 */
#ifndef BINARY_READ_FAILURE_H
#define BINARY_READ_FAILURE_H

#include <stddef.h>

#include "support/diagnostic.h"

/* Keeps the first failure of all threads. The text reads "what happened; what to do". */
void read_failure_note(const char *format, ...) PRINTF_LIKE(1, 2);

/* Notes the error of this thread's last call of libdw. */
void read_failure_note_libdw(void);

/* Passes on the result of a libdw function that fails with a negative one. */
static inline ptrdiff_t libdw_checked(ptrdiff_t result)
{
    if (result < 0)
        read_failure_note_libdw();
    return result;
}

/* A warning about the failure that was kept, to be freed, or NULL. The next can then be noted. */
char *read_failure_take(void);

#endif
