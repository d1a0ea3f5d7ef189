/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What the kernel tells of a process's CPU time and family. Each gives nothing once it is gone. */
#ifndef PROFILE_PROCFS_H
#define PROFILE_PROCFS_H

#include <stdbool.h>
#include <sys/types.h>

#include "support/vector.h"

typedef VECTOR(pid_t) pid_list;

/* Exact for a thread that is not on a processor; otherwise up to a scheduler's tick behind. */
struct thread_times {
    uint64_t used_ns;
    uint64_t queued_ns; /* ready to run, but without a processor */
    uint64_t turns;     /* how often it has been given a processor */
};

/* Returns a descriptor that can be read again and again, or -1. */
int procfs_open_thread_times(pid_t process, pid_t thread);
bool procfs_read_thread_times(int descriptor, struct thread_times *times);

uint64_t procfs_process_used_ns(pid_t process);
void procfs_append_children(pid_list *list, pid_t process);
bool procfs_is_alive(pid_t process);

/* Whether it started without a dynamic linker. */
bool procfs_is_static(pid_t process);

#endif
