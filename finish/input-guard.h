/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The input is mapped, so a program that rewrites it changes the bytes under the finisher, or takes
 * them away. That can end in any fault, which the guard turns into an error message.
 */
#ifndef FINISH_INPUT_GUARD_H
#define FINISH_INPUT_GUARD_H

#include "support/file-watch.h"

#define INPUT_HAS_CHANGED                                                                          \
    "it was changed while it was being read, so nothing was written; try again when no other "     \
    "program is writing it"

/* Until it is stopped, such a fault is reported under `name`, and ends the process with 1. */
void input_guard_start(const struct file_watch *input, const char *name);
void input_guard_stop(void);

#endif
