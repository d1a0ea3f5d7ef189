/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Reads the parameters of every coroutine that a snapshot shows. */
#ifndef INSPECT_ARGUMENTS_ARGUMENTS_H
#define INSPECT_ARGUMENTS_ARGUMENTS_H

#include "inspect/snapshot.h"

/* Fills in snapshot->arguments. Its threads, fibers and tasks must be there. */
void read_arguments(struct snapshot *snapshot);

#endif
