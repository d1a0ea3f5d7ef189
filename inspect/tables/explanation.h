/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A table's entries in plain words. The caller frees each text. */
#ifndef INSPECT_TABLES_EXPLANATION_H
#define INSPECT_TABLES_EXPLANATION_H

#include "binary/frame-layout.h"
#include "libsframe-coro/formats/coro-table.h"

/* Every step: "read the pointer at offset 24, subtract 16, to reach a coroutine". */
char *explain_link(const struct coro_table *table, uint32_t index);
char *explain_anchor(const struct coro_table *table, uint32_t index);

/* "promise.state is 1", for a step that tests `subject`. */
char *explain_condition(const struct coro_step *step, const char *subject);

/*
 * What a link from a coroutine's frame reads: "promise.counter->joiner". It gives offsets where the
 * types are not known. `frame` has been through frame_layout_read, or is all zeros.
 */
char *name_link_members(const struct coro_table *table, uint16_t index, struct types *types,
                        const struct frame_layout *frame);

#endif
