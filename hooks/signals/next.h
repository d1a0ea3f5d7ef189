/* SPDX-License-Identifier: MIT */
/*
 * Standing in for a function of the C library: by its name in a shared library, or with HOOKS_WRAP
 * through the linker's --wrap, for a static program.
 */
#ifndef HOOKS_SIGNALS_NEXT_H
#define HOOKS_SIGNALS_NEXT_H

#ifdef HOOKS_WRAP

/* Weak, so that a program that already wraps the function keeps its own. */
#define OURS(name) __attribute__((weak)) __wrap_##name
#define NEXT(name) __real_##name
#define DECLARE_STAND_IN(name) __typeof__(name) __real_##name, __wrap_##name

#else

#include <dlfcn.h>

#define OURS(name) __attribute__((visibility("default"))) name

/*
 * The function that the program would have called without us. It is found by a constructor, since
 * the first call may come from a signal handler, or else on first use, by an earlier constructor.
 */
#define NEXT(name) (next_##name ? next_##name : (next_##name = dlsym(RTLD_NEXT, #name)))
#define DECLARE_STAND_IN(name)                                                                     \
    static __typeof__(name) *_Atomic next_##name;                                                  \
    __attribute__((constructor)) static void find_##name(void)                                     \
    {                                                                                              \
        (void)NEXT(name);                                                                          \
    }                                                                                              \
    __typeof__(name) name

#endif

#endif
