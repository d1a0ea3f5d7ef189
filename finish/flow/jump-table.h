/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Reads the table behind an indirect jump. */
#ifndef FINISH_FLOW_JUMP_TABLE_H
#define FINISH_FLOW_JUMP_TABLE_H

#include "finish/flow/state.h"

struct jump_table {
    struct value target;
    struct value selector;
    uint64_t size;
    /* False: no comparison guards the jump, so the table ends where its entries stop making sense.
     */
    bool is_bounded;
};

/* False if `target` is not computed from an entry of a table in the image. */
bool jump_table_find(const struct world *world, const struct state *state, struct value target,
                     struct jump_table *table);

bool jump_table_entry(const struct world *world, const struct jump_table *table, uint64_t position,
                      uint64_t *address);

#endif
