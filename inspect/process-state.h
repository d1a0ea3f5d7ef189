/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What process.c, which reads /proc, shares with process-copy.c and process-stop.c. */
#ifndef INSPECT_PROCESS_STATE_H
#define INSPECT_PROCESS_STATE_H

#include "inspect/program.h"

struct process_state {
    pid_t live_id; /* a thread to reach memory through: the first one may have exited */
    bool is_our_child;
    int root_directory; /* each a descriptor, or -1 */
    int page_map;
    char *maps; /* the text that the mappings came from */
    VECTOR(pid_t) seized;
};

/* Says why ptrace, or something that needs the same right, was refused. Returns false. */
bool fail_without_permission(pid_t id, struct problem *problem);

#endif
