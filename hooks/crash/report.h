/* SPDX-License-Identifier: MIT */
/* The text of a crash report. One thread at a time may write it. */
#ifndef HOOKS_CRASH_REPORT_H
#define HOOKS_CRASH_REPORT_H

#include <sframe-coro.h>
#include <signal.h>

struct crash {
    const siginfo_t *signal; /* null if a terminate handler is exiting */
    bool stack_is_full;
    bool is_in_terminate;
    struct sframe_coro_cursor trace;
};

void sfc_write_report(struct crash *crash);

/* For our handler. If this thread has faulted or hung on an exception, the report goes on. */
void sfc_recover_report(void);

#endif
