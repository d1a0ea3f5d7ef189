/* SPDX-License-Identifier: MIT */
/* The signal handler that lets sfc_guarded_load fault and go on. */
#ifndef MEMORY_GUARD_H
#define MEMORY_GUARD_H

#include <stdbool.h>

/* Only the first call does anything. */
void sfc_guard_install(void);

/* Whether a fault on this thread would now reach the handler. It takes two system calls. */
bool sfc_guard_is_ready(void);

#endif
