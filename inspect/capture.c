/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/capture.h"

#include "inspect/core.h"
#include "inspect/process.h"

static void take_snapshot(void *snapshot)
{
    snapshot_take(snapshot);
}

bool capture(const struct capture_source *source, struct symbolizer *symbolizer,
             struct snapshot *snapshot, struct problem *problem)
{
    if (source->pid) {
        snapshot->program = process_open(source->pid, source->sysroot, symbolizer, problem);
        return snapshot->program &&
               process_while_stopped(snapshot->program, take_snapshot, snapshot, problem);
    }
    snapshot->program =
        core_open(source->core, source->executable, source->sysroot, symbolizer, problem);
    if (snapshot->program)
        snapshot_take(snapshot);
    return snapshot->program != NULL;
}
