/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Finds where a suspending coroutine leaves its own address: in the task that it awaits, say. */
#ifndef FINISH_INFER_BODY_HANDLE_STORES_H
#define FINISH_INFER_BODY_HANDLE_STORES_H

#include "finish/infer/body/suspend-paths.h"

/* Fills coroutine.handle_stores and coroutine.suspend_writes. */
void handle_stores_find(const struct suspend_paths *paths, const struct dispatch *dispatch,
                        struct coroutine *coroutine);

#endif
