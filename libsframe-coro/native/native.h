/* SPDX-License-Identifier: MIT */
/*
 * The walk over native frames.
 *
 * Callee-saved registers matter only at a coroutine, so steps do not track them. They are known for
 * some earlier frame, and when one is asked for, the steps since then are taken again in detail.
 */
#ifndef NATIVE_NATIVE_H
#define NATIVE_NATIVE_H

#include "libsframe-coro/native/plain.h"

void sfc_native_start_caller(struct native *native, struct space *space,
                             const struct caller *caller);

/* `given` must outlive the walk. Returns false if it lacks the stack pointer. */
bool sfc_native_start_given(struct native *native, struct space *space, uint64_t pc, bool is_exact,
                            const struct given_registers *given);

/* Ends the walk unless the current frame's return address can be code. */
bool sfc_native_check_address(struct native *native, struct space *space);

/* Finds the current frame's site. Returns false, and ends the walk, if that is no frame at all. */
static inline bool native_find_site(struct native *native, struct space *space, unsigned request,
                                    struct site *site)
{
    sfc_site_find(space, native->at.site, request | position_request(&native->at), site);
    return (site->flags & (SITE_IN_CODE | SITE_SIGRETURN)) ||
           sfc_native_check_address(native, space);
}

/* These take the site of the current frame. A step may change one that has no table. */
void sfc_native_step(struct native *native, struct space *space, struct site *site);
bool sfc_native_cfa(struct native *native, struct space *space, const struct site *site,
                    uint64_t *cfa);
bool sfc_native_locate(struct native *native, struct space *space, const struct site *site,
                       struct coro_location location, uint64_t *value);

/* Passes what frames the fast path can, listing them if `list` is not NULL. */
void sfc_native_run_plain(struct native *native, struct space *space, struct pc_list *list);

#endif
