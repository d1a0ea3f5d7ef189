/* SPDX-License-Identifier: MIT */
/* The bodies of the two public functions that start with an assembly stub in arch/. */
#ifndef ENTRY_H
#define ENTRY_H

#include "libsframe-coro/arch/arch.h"

#include <sframe-coro.h>

int sfc_backtrace_from(void **pcs, int max, const struct caller *caller);
bool sfc_start_from(struct sframe_coro_cursor *cursor, const struct sframe_coro_options *options,
                    const struct caller *caller);

#endif
