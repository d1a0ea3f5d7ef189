/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Samples processes that do not have the sampler, by stopping their running threads. */
#ifndef PROFILE_RECORDING_OUTSIDE_H
#define PROFILE_RECORDING_OUTSIDE_H

#include <sys/types.h>

#include "profile/recording/recording.h"
#include "support/diagnostic.h"

/* NULL if the process is gone or may not be traced. */
struct outside *outside_new(struct recording *recording, pid_t process, struct problem *problem);
void outside_free(struct outside *outside);

/* Takes a sample of each thread that is running. False if it is not allowed to. */
bool outside_tick(struct outside *outside, struct problem *problem);

/* Catches up with new threads. False once the process has ended. */
bool outside_refresh(struct outside *outside);

#endif
