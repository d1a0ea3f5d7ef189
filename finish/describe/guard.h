/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Turns the `if` of a route into a step of its link. */
#ifndef FINISH_DESCRIBE_GUARD_H
#define FINISH_DESCRIBE_GUARD_H

#include "finish/describe/lvalue.h"

/* `link` starts where the scope does. Records a mismatch when it fails. */
bool guard_link(struct resolver *resolver, const struct path_scope *scope,
                const struct guard *condition, struct link *link);

#endif
