/* SPDX-License-Identifier: MIT */
/* The signals that are reported: those whose default action dumps core. */
#ifndef HOOKS_CRASH_SIGNALS_H
#define HOOKS_CRASH_SIGNALS_H

#include <signal.h>
#include <stdbool.h>

#include "hooks/markup/buffer.h"

enum signal_kind {
    SIGNAL_NOT_REPORTED,
    SIGNAL_FAULT,   /* an instruction raises it, and the kernel kills outright if it is blocked */
    SIGNAL_ERROR,   /* another sign of a bug */
    SIGNAL_REQUEST, /* from the terminal or a limit: a handler that exits has not crashed */
};

enum signal_kind sfc_signal_kind(int number);

/* As opposed to one that a process sent. */
static inline bool is_from_kernel(const siginfo_t *signal)
{
    return signal->si_code > 0;
}

/* "SIGSEGV" */
void sfc_put_signal_name(struct buffer *buffer, int number);

/* "SIGSEGV: address 0x10 is not mapped" */
void sfc_put_signal(struct buffer *buffer, const siginfo_t *signal, bool stack_is_full);

#endif
