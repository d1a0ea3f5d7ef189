/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Follows a link through the function pointers and virtual calls between two coroutines. */
#ifndef FINISH_INFER_LINK_CALLBACKS_H
#define FINISH_INFER_LINK_CALLBACKS_H

#include "finish/infer/link/match.h"

struct callbacks {
    struct world *world;
    struct matcher *matcher;
    struct interned shapes;
    size_t shape_count;
    uint32_t live_shapes; /* the mask of those from which some callback leads to a coroutine */
};

/* Notes each way in which the candidates call back. */
void callbacks_want(struct callbacks *callbacks, const candidate_list *candidates);

/* Adds to the model the objects that such calls can reach. */
void callbacks_resolve(struct callbacks *callbacks, const struct references *references);

/* Removes the candidates from whose calls no callback leads to a coroutine. */
void callbacks_drop_dead_ends(struct callbacks *callbacks, candidate_list *candidates);

void callbacks_free(struct callbacks *callbacks);

#endif
