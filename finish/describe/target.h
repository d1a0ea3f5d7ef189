/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Resolves the formulas that lead to a task: to a coroutine, a node or an object. */
#ifndef FINISH_DESCRIBE_TARGET_H
#define FINISH_DESCRIBE_TARGET_H

#include "finish/describe/lvalue.h"

/*
 * Adds the link for the first of the key's formulas that fits, and remarks on it. "none" gives
 * CORO_NO_LINK. Records a mismatch when none fits.
 */
bool target_resolve(struct resolver *resolver, const struct stanza *stanza, enum stanza_key key,
                    const struct path_scope *scope, uint16_t *link);

/* The same as target_resolve for a key whose plain path ends at a word within the scope's own
 * object. */
bool target_resolve_offset(struct resolver *resolver, const struct stanza *stanza,
                           enum stanza_key key, const struct path_scope *scope, int32_t *offset);

/* The same for a key whose plain path ends at an object, or at a pointer to it. */
bool target_resolve_object(struct resolver *resolver, const struct stanza *stanza,
                           enum stanza_key key, const struct path_scope *scope, struct type *type,
                           uint16_t *link);

#endif
