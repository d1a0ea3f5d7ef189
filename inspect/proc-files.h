/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What /proc tells of a process or a thread. Each gives nothing once that is gone. */
#ifndef INSPECT_PROC_FILES_H
#define INSPECT_PROC_FILES_H

#include <stdbool.h>
#include <sys/types.h>

#include "support/vector.h"

typedef VECTOR(pid_t) pid_list;

/* A descriptor for /proc/ID/NAME that closes on exec, or -1. */
int proc_open(pid_t id, const char *name, int flags);

/* The whole of /proc/ID/NAME with a NUL after it, or NULL. `size` may be NULL. */
char *proc_read(pid_t id, const char *name, size_t *size);

/* The same two, for /proc/PROCESS/task/THREAD/NAME. */
int proc_open_of_thread(pid_t process, pid_t thread, const char *name);
char *proc_read_of_thread(pid_t process, pid_t thread, const char *name, size_t *size);

/* A number in /proc/ID/status, or 0. */
long proc_status_number(pid_t id, const char *field);

pid_list proc_processes(void);
pid_list proc_threads(pid_t process);
void proc_append_children(pid_list *list, pid_t process);

/* The letter for a thread's state, such as 'R' for running; 0 if it is gone. */
char proc_thread_state(pid_t process, pid_t thread);

/* Exact for a thread that is not on a processor; otherwise up to a scheduler's tick behind. */
struct thread_times {
    uint64_t used_ns;
    uint64_t queued_ns; /* ready to run, but without a processor */
    uint64_t turns;     /* how often it has been given a processor */
};

/* Reads a thread's open "schedstat", which can be done again and again. */
bool proc_read_thread_times(int descriptor, struct thread_times *times);

uint64_t proc_process_used_ns(pid_t process);
bool proc_is_alive(pid_t process);

/* As a child of vfork does until it calls exec. False if the kernel does not say. */
bool proc_shares_parents_memory(pid_t process);

/* Whether it started without a dynamic linker. */
bool proc_is_static(pid_t process);

#endif
