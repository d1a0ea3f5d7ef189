/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The signal sampler: the library that `record` preloads into a program. */
#ifndef PROFILE_SIGNAL_PRELOAD_SAMPLER_H
#define PROFILE_SIGNAL_PRELOAD_SAMPLER_H

#include <stdbool.h>

/* Connects to the recorder on the first call. False if there is none, or it has finished. */
bool sampler_is_recording(void);

/* Samples the calling thread until it ends. */
void sampler_adopt_thread(void);

#endif
