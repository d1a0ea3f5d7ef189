/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Runs the profiled command as if the recorder were not in between. */
#ifndef PROFILE_SESSION_LAUNCH_H
#define PROFILE_SESSION_LAUNCH_H

#include <signal.h>

#include "profile/session/witness.h"
#include "profile/signal/collector.h"

struct launch {
    pid_t pid;
    bool has_ended;
    int wait_status;
    uint64_t used_ns; /* with that of the children that it waited for */
    sigset_t signals; /* blocked from the start; the caller waits for them */
    struct witness witness;
};

/* Returns 0, or a shell's status for a command that it cannot run. `collector` may be NULL. */
int launch_start(struct launch *launch, char **command, const struct collector *collector,
                 struct problem *problem);

/* Hands one of `signals` on to the command, unless that has had it too. */
void launch_pass_signal(const struct launch *launch, const siginfo_t *signal);

/* Notes the command's end, if it has come. */
void launch_check_end(struct launch *launch);

/* Waits for the command, and returns its exit status or dies by the same signal. */
int launch_finish(struct launch *launch);

#endif
