/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Which functions call or name which: who creates a coroutine, and what may be called back. */
#ifndef FINISH_INFER_LINK_REFERENCES_H
#define FINISH_INFER_LINK_REFERENCES_H

#include "finish/flow/state.h"
#include "finish/model.h"

typedef VECTOR(uint64_t) address_list;
typedef VECTOR(uint32_t) position_list;

struct references;

/* Scans the code that coroutines reach, nearest first, and then some of the rest. */
struct references *references_scan(struct world *world, const struct model *model);
void references_free(struct references *references);

/* The coroutines whose own code makes frames of this one, as positions in the model. */
position_list references_creators(struct references *references, const struct coroutine *coroutine);

/* An instruction that begins to fill one of its frames, or 0. */
uint64_t references_creation(const struct references *references,
                             const struct coroutine *coroutine);

/* The functions, and the tables of functions, whose address the code takes. Nearest first. */
const address_list *references_callbacks(const struct references *references);

/* Whether a table of functions starts at this address, or a function that is not a coroutine's. */
bool may_be_callback(const struct image *image, uint64_t address);

#endif
