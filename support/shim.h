/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * What the as and ld shims share. The flag is -B with a directory of links to them, named after
 * the tools that they stand in for.
 */
#ifndef SUPPORT_SHIM_H
#define SUPPORT_SHIM_H

#include <stdbool.h>

/* The installed directory, in lib/sframe-coro. ccache tells versions apart by this name alone. */
#define SHIM_DIRECTORY_NAME "shims-" PACKAGE_VERSION

/* A response file of options for the finisher. Having one is what marks a shim directory. */
#define SHIM_OPTIONS_NAME "sframe-coro.options"

bool is_shim_directory(const char *directory);

/* The path by which the compiler ran this shim. */
const char *shim_path(void);

/* The tool that the compiler would have run without the flag. If there is none, this exits. */
char *shim_real_tool(void);

/* Becomes the program argv[0]. */
_Noreturn void shim_exec(char *const *argv);

#endif
