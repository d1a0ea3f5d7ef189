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
#include "libsframe-coro/native/registers.h"

void sfc_native_start_caller(struct native *native, struct space *space,
                             const struct caller *caller);

/* `given` must outlive the first frame. Returns false if it lacks the stack pointer. */
bool sfc_native_start_given(struct native *native, struct space *space, uint64_t pc, bool is_exact,
                            const struct given_registers *given);

/* These take the site of the current frame. */
void sfc_native_step(struct native *native, struct space *space, const struct site *site);
bool sfc_native_cfa(struct native *native, struct space *space, const struct site *site,
                    uint64_t *cfa);
bool sfc_native_locate(struct native *native, struct space *space, const struct site *site,
                       struct coro_location location, uint64_t *value);

/* Passes what frames the fast path can, listing them if `list` is not NULL. */
void sfc_native_run_plain(struct native *native, struct space *space, struct pc_list *list);

#endif
