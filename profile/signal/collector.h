/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The recorder's end of the signal sampler: it empties the channel that preload/ fills. */
#ifndef PROFILE_SIGNAL_COLLECTOR_H
#define PROFILE_SIGNAL_COLLECTOR_H

#include <sys/types.h>

#include "profile/recording.h"
#include "support/diagnostic.h"

/* NULL on failure. */
struct collector *collector_new(struct recording *recording, struct problem *problem);
void collector_free(struct collector *collector);

/* Tells any sampler that still runs to stop. */
void collector_close(struct collector *collector);

/* In a new process: has the programs that it executes load the sampler and find the channel. */
void collector_prepare_environment(const struct collector *collector);

/* Moves the waiting samples into the recording. */
void collector_drain(struct collector *collector);

/* Whether the process has the sampler, and that has found the channel. */
bool collector_reaches(const struct collector *collector, pid_t process);

#endif
