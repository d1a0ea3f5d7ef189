/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A core file, from the kernel or from gcore. */
#ifndef INSPECT_CORE_H
#define INSPECT_CORE_H

#include "inspect/program.h"

/* `executable` and `sysroot` may be NULL. Returns NULL on failure; lesser damage is a warning. */
struct program *core_open(const char *path, const char *executable, const char *sysroot,
                          struct symbolizer *symbolizer, struct problem *problem);

#endif
