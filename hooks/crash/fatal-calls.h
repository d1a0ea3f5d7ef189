/* SPDX-License-Identifier: MIT */
/*
 * Tells from the stack that abort or std::terminate is under way. Either may run a handler of the
 * program's and then end the process with no signal that we could see. Replacing the terminate
 * handler instead would show in std::get_terminate, and last only until the program set its own.
 */
#ifndef HOOKS_CRASH_FATAL_CALLS_H
#define HOOKS_CRASH_FATAL_CALLS_H

#include <sframe-coro.h>

/* Looks the functions up, in the libraries that are loaded now. Not async-signal-safe. */
void sfc_find_fatal_calls(void);

bool sfc_is_in_abort(const struct sframe_coro_cursor *trace);
bool sfc_is_in_terminate(const struct sframe_coro_cursor *trace);

/* Whether the terminate handler is not the C++ runtime's, which aborts. */
bool sfc_has_own_terminate_handler(void);

#endif
