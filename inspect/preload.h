/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Has the programs that this process executes load a library of ours. */
#ifndef INSPECT_PRELOAD_H
#define INSPECT_PRELOAD_H

#include "support/diagnostic.h"

/* Adds to a variable that holds a list with colons. */
void environment_append(const char *name, const char *item);

/* LD_PRELOAD cannot quote these. */
#define PRELOAD_SPECIAL_CHARACTERS " :$"

void preload_library(const char *path);

/* Preloads the hooks, with crash reports on. */
bool preload_crash_reports(struct problem *problem);

/* Why the loader would not preload into the program that execvp finds, or NULL. */
const char *preload_obstacle(const char *command);

#endif
