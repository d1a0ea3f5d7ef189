/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A live process. Opening one does not stop it. A thread is traced only while it is stopped, so in
 * between the process takes signals, forks and execs as ever; and if this program dies, the kernel
 * lets go of whatever it had stopped.
 */
#ifndef INSPECT_PROCESS_H
#define INSPECT_PROCESS_H

#include "inspect/program.h"

/* `sysroot` is NULL for the process's own root. Returns NULL on failure. */
struct program *process_open(pid_t pid, const char *sysroot, struct symbolizer *symbolizer,
                             struct problem *problem);

/* Reads the mappings again, after dlopen or exec. Cheap if they are the same. Fails if gone. */
bool process_refresh(struct program *process);

void process_read_thread_name(const struct program *process, struct thread *thread);

/*
 * Lists the threads without stopping them. They have no registers, and each thread_pointer is only
 * an address in the C library's descriptor of the thread, which is beside the real one.
 */
void process_list_running_threads(struct program *process);

/* The writable memory that it has touched, resident or not, in bytes; 0 once it is gone. */
uint64_t process_memory_size(const struct program *process);

/*
 * Copies the spans that are not current, those that are changing first. It leaves the rest once the
 * monotonic clock has passed `deadline_ns`.
 */
void process_copy_spans(const struct program *process, struct excerpt *excerpt,
                        uint64_t deadline_ns);

/* Copies all of them afresh. */
void process_copy_excerpt(const struct program *process, struct excerpt *excerpt);

enum stop_result {
    STOP_DONE,
    STOP_GONE,    /* the thread has exited */
    STOP_STUCK,   /* it sleeps uninterruptibly: at most its PC and stack pointer are known */
    STOP_REFUSED, /* `problem` says why */
};

/*
 * Stops the thread that has thread->id, fills in its registers and empties the memory cache. The
 * wait takes any pending SIGCHLD, but never a child's exit status. Whatever the result, call
 * process_resume_threads next, from the same thread of this program.
 */
enum stop_result process_stop_thread(struct program *process, struct thread *thread,
                                     struct problem *problem);
void process_resume_threads(struct program *process);

/* Stops every thread, lists them in process->threads, calls `work`, and lets them go on. */
bool process_while_stopped(struct program *process, void (*work)(void *context), void *context,
                           struct problem *problem);

/* Sets the PC and the stack pointer of a thread that sleeps in the kernel, and does not stop it. */
bool process_read_blocked_registers(const struct program *process, struct thread *thread);

#endif
