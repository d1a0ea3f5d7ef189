/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The files that /proc has for a process or a thread. */
#ifndef INSPECT_PROC_FILES_H
#define INSPECT_PROC_FILES_H

#include <sys/types.h>

/* A descriptor for /proc/ID/NAME that closes on exec, or -1. */
int proc_open(pid_t id, const char *name, int flags);

/* The whole of /proc/ID/NAME with a NUL after it, or NULL. `size` may be NULL. */
char *proc_read(pid_t id, const char *name, size_t *size);

/* A number in /proc/ID/status, or 0. */
long proc_status_number(pid_t id, const char *field);

#endif
