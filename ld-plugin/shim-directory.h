/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Chooses or makes the directory that the flag names. */
#ifndef LD_PLUGIN_SHIM_DIRECTORY_H
#define LD_PLUGIN_SHIM_DIRECTORY_H

#include "finish/request.h"

/*
 * A directory of shims that pass these options to the finisher, to be freed. Its path needs no
 * quoting in any shell or makefile. NULL if a description is wrong, or nowhere can be written.
 */
char *shim_directory_for(const struct user_options *options, struct problem *problem);

#endif
