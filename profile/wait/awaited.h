/* SPDX-License-Identifier: GPL-3.0-or-later */
#ifndef PROFILE_WAIT_AWAITED_H
#define PROFILE_WAIT_AWAITED_H

#include "profile/profile.h"

/*
 * Ends each chain of a symbolized profile with one more call, named after its co_await:
 * "co_await timer.async_wait (server.cpp:12)".
 */
void profile_add_awaited(struct profile *profile);

#endif
