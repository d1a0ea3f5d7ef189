/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The recorder's main loop, for a command and for a process that already runs. */
#ifndef PROFILE_SESSION_MAIN_LOOP_H
#define PROFILE_SESSION_MAIN_LOOP_H

#include "profile/session/launch.h"

/* In both, `end_ns` is a time on the monotonic clock. */

/*
 * Records until the command ends, or until `end_ns`, when it is left running. With no
 * collector, every process is sampled by ptrace.
 */
void sample_command(struct recording *recording, struct collector *collector, struct launch *launch,
                    uint64_t end_ns);

/* Records until the process ends, the user interrupts, or `end_ns`. False if it is refused. */
bool sample_process(struct recording *recording, pid_t process, uint64_t end_ns,
                    struct problem *problem);

#endif
