/* SPDX-License-Identifier: MIT */
/*
 * Decides whether the way in which the process is ending is a crash, and has it reported once.
 * While one thread reports, any other that comes here waits. All of this is async-signal-safe.
 */
#ifndef HOOKS_CRASH_ENDING_H
#define HOOKS_CRASH_ENDING_H

#include <signal.h>
#include <stdbool.h>

/* Until this is called, and in a child of vfork, nothing is reported. */
void sfc_watch_endings(void);

/* The program's handler is about to run. If that ends the process, this signal is the cause. */
void sfc_note_handled_signal(const siginfo_t *signal, const ucontext_t *context);

/* The program's handler for SIGABRT has returned. If abort raised it, abort now kills. */
void sfc_report_if_aborting(const siginfo_t *signal, const ucontext_t *context);

/* The signal is about to kill. Other threads wait from now on, so that it is this one that does. */
void sfc_report_fatal_signal(const siginfo_t *signal, const ucontext_t *context);

/* The caller is about to end the process, which is a crash if it is in a handler. */
void sfc_report_if_in_handler(void);

/* The same before kill(), if that is going to end this process. */
void sfc_report_before_kill(pid_t process, int number);

#endif
