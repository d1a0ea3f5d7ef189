/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Opens a live process or a core file, and takes its snapshot. */
#ifndef INSPECT_CAPTURE_H
#define INSPECT_CAPTURE_H

#include "inspect/snapshot.h"

struct capture_source {
    pid_t pid; /* or 0, if there is a core */
    const char *core;
    const char *executable; /* or NULL */
    const char *sysroot;    /* or NULL */
};

/* The program must not run meanwhile. Only `program` and what is asked for are set beforehand. */
void snapshot_take(struct snapshot *snapshot);

/* Close snapshot->program if it is set, even after a failure. */
bool capture(const struct capture_source *source, struct symbolizer *symbolizer,
             struct snapshot *snapshot, struct problem *problem);

#endif
