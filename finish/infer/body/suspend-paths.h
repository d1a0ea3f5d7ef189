/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Starts paths a little before a suspend point, knowing what the dataflow knows there. */
#ifndef FINISH_INFER_BODY_SUSPEND_PATHS_H
#define FINISH_INFER_BODY_SUSPEND_PATHS_H

#include "finish/flow/flow.h"
#include "finish/flow/path.h"
#include "finish/infer/body/dispatch.h"

/* In instructions. Unoptimised clang calls final_suspend and await_ready before its first store. */
enum {
    LEAD_IN = 32
};

enum lead_in {
    THROUGH_CALLS, /* sees how the awaiter was made, but may spend all its steps in a callee */
    AFTER_LAST_CALL,
};

struct suspend_paths {
    const struct flow *flow;
    struct cell own_handle; /* of size 0 if the frame holds no handle to itself */
};

struct suspend_paths suspend_paths_new(const struct flow *flow, const struct dispatch *dispatch,
                                       enum compiler compiler);

/* With a budget of steps, and no observers yet. */
struct explorer suspend_paths_explorer(const struct suspend_paths *paths);

void suspend_paths_explore(const struct suspend_paths *paths, struct explorer *explorer,
                           uint32_t node, enum lead_in lead_in);

#endif
