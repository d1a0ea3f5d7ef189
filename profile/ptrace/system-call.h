/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What a ptrace stop did to a thread that was in a system call. */
#ifndef PROFILE_PTRACE_SYSTEM_CALL_H
#define PROFILE_PTRACE_SYSTEM_CALL_H

#include <sys/types.h>

enum system_call_state {
    SYSTEM_CALL_NONE,     /* or this machine does not tell */
    SYSTEM_CALL_RETURNED, /* it ran to its end */
    SYSTEM_CALL_WAITING,  /* the stop woke the thread, which will go back to waiting */
};

/* For a stopped thread. A wait that the stop made fail with EINTR is set to start again. */
enum system_call_state system_call_restart(pid_t thread);

#endif
