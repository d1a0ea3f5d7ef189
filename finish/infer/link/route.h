/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Routes: from the values that paths compute, and to the steps of a link. */
#ifndef FINISH_INFER_LINK_ROUTE_H
#define FINISH_INFER_LINK_ROUTE_H

#include "finish/flow/value.h"
#include "finish/model.h"

/* False unless the value comes from `origin` by loads, masks and sums alone. */
bool route_between(const struct interned *terms, struct value origin, struct value value,
                   struct load_path *route);

static inline bool route_from_frame(const struct interned *terms, struct value value,
                                    struct load_path *route)
{
    return route_between(terms, (struct value){TERM_FRAME, 0}, value, route);
}

/* Goes on from the end of `route` by `rest`. False if that makes too many loads. */
bool route_extend(struct load_path *route, const struct load_path *rest);
bool route_add_load(struct load_path *route, int32_t offset);

bool route_equal(const struct load_path *left, const struct load_path *right);

/* Whether `route` begins with all the loads of `start`. */
bool route_starts_with(const struct load_path *route, const struct load_path *start);

/* As head->next->handle is to head->handle. */
bool route_is_further_down(const struct load_path *route, const struct load_path *first);

/* The wake's guards and route as steps. False if they do not fit in a link. */
bool wake_to_link(const struct wake *wake, struct link *link);

#endif
