/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The recorder's main loop for --wait. It mirrors main-loop.h. */
#ifndef PROFILE_SESSION_WAIT_LOOP_H
#define PROFILE_SESSION_WAIT_LOOP_H

#include "profile/session/launch.h"

void sample_waits_of_command(struct recording *recording, struct launch *launch, uint64_t end_ns);
bool sample_waits_of_process(struct recording *recording, pid_t process, uint64_t end_ns,
                             struct problem *problem);

#endif
