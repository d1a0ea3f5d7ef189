/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Standing in for functions of the C library. */
#ifndef PROFILE_SIGNAL_PRELOAD_INTERPOSE_H
#define PROFILE_SIGNAL_PRELOAD_INTERPOSE_H

#include <dlfcn.h>

/*
 * The function that the program would have called without the sampler, kept in `next_NAME`. It is
 * found on first use, because other libraries' constructors may run before ours.
 */
#define NEXT(name) (next_##name ? next_##name : (next_##name = dlsym(RTLD_NEXT, #name)))
#define DECLARE_NEXT(name) static __typeof__(name) *_Atomic next_##name

#endif
