/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Walks a stopped thread's stack into a sample, over a list of modules that may be out of date. */
#ifndef PROFILE_PTRACE_REMOTE_WALK_H
#define PROFILE_PTRACE_REMOTE_WALK_H

#include "inspect/program.h"
#include "profile/recording.h"

struct remote_walker {
    struct recording *recording;
    struct program *process;
    uint64_t next_refresh_ns;

    /* Of the last walk. */
    VECTOR(struct walked_module) modules;
    uint64_t stray_address; /* one in no module, or 0 */
};

void remote_walk(struct remote_walker *walker, const struct thread *thread, struct sample *sample);

/*
 * Whether the last walk used the modules that are really loaded. If not, the list is read again.
 * The thread need not be stopped.
 */
bool remote_walk_is_sound(struct remote_walker *walker);

void remote_walker_free(struct remote_walker *walker);

#endif
