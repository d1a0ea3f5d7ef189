/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Names what a co_await waits for, from debug information alone. */
#ifndef INSPECT_SYMBOLS_AWAITED_H
#define INSPECT_SYMBOLS_AWAITED_H

#include "binary/image.h"
#include "binary/types.h"

/* What a coroutine awaits before it has started. */
#define AWAITS_START "initial_suspend"
#define AWAITS_UNNAMED UNNAMED_SCOPE

/*
 * The function whose result is awaited at `line` of the coroutine that has `address`, or else the
 * type of what is awaited; or NULL. The caller frees it.
 */
char *awaited_operation(const struct image *image, struct types *types, uint64_t address, int line);

#endif
