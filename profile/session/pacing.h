/* SPDX-License-Identifier: GPL-3.0-or-later */
/* When the recorder's loops work, and how they sleep. Times are on the monotonic clock. */
#ifndef PROFILE_SESSION_PACING_H
#define PROFILE_SESSION_PACING_H

#include <signal.h>
#include <stdbool.h>

#include "support/clock.h"

#define STATUS_NS (500 * NS_PER_MS)
#define FIRST_SURVEY_NS NS_PER_MS
#define SURVEY_NS (50 * NS_PER_MS)

struct job {
    uint64_t interval_ns;
    uint64_t due_ns;
};

/* Keeps the job's beat, but does not make up for beats that were missed. */
bool job_is_due(struct job *job);

/* Surveys come quickly at first, to catch a static program's start, and slow down by steps. */
void pace_surveys(struct job *survey, uint64_t used_before_ns);

bool wait_for_signal(const sigset_t *signals, uint64_t until_ns, siginfo_t *signal);

/* The signals stay blocked, so that a second Ctrl-C cannot lose the profile. */
void block_interruptions(sigset_t *signals);

#endif
