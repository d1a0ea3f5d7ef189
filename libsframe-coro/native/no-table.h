/* SPDX-License-Identifier: MIT */
/* What the code itself shows about a frame that no table describes. */
#ifndef NATIVE_NO_TABLE_H
#define NATIVE_NO_TABLE_H

#include "libsframe-coro/native/registers.h"

/* Whether the code before an address is a call. */
bool sfc_follows_call(struct space *space, uint64_t address);

/*
 * Takes a site that has only the frame pointer to go by. Gives it a rule and SITE_FROM_CODE if the
 * code proves one, and takes its method away if the frame pointer may well skip its caller.
 */
void sfc_find_rule_in_code(const struct native *native, struct space *space,
                           const struct position *at, struct site *site);

#endif
