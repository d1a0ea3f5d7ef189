/* SPDX-License-Identifier: MIT */
/* Finds the frame of a dying coroutine whose address is in no register: CORO_LOCATION_SEARCH. */
#ifndef SPLICE_SEARCH_H
#define SPLICE_SEARCH_H

#include "libsframe-coro/native/site.h"

/* `sp` is that of the native frame in which the coroutine runs. Returns the frame, or 0. */
uint64_t sfc_search_frame(struct space *space, uint64_t resume, const struct site *site,
                          uint64_t sp);

#endif
