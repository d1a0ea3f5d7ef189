/* SPDX-License-Identifier: MIT */
/* The C++ exception that this thread is handling, or for which it is in std::terminate. */
#ifndef HOOKS_EXCEPTIONS_CURRENT_H
#define HOOKS_EXCEPTIONS_CURRENT_H

#include "hooks/exceptions/traces.h"

struct current_exception {
    const void *object;
    const struct type_info *type;
    const struct throw_trace *trace; /* null if the hooks did not see it thrown */
};

/*
 * Returns false if there is none, or if it is not of C++. Fit for a crash handler: it allocates
 * nothing, unless dlopen brought the C++ runtime and this thread has never used it.
 */
bool sfc_current_exception(struct current_exception *exception);

/* Mangled, and without the _Z, as in "St13runtime_error". */
const char *sfc_exception_type_name(const struct current_exception *exception);

/* Calls what(), which is the program's code. Null unless the type derives from std::exception. */
const char *sfc_exception_what(const struct current_exception *exception);

#endif
