/* SPDX-License-Identifier: MIT */
/* The function that a call would have reached without the hooks. */
#ifndef HOOKS_LOADER_NEXT_H
#define HOOKS_LOADER_NEXT_H

#include <stdatomic.h>
#include <stdbool.h>

struct next_function {
    const char *name;
    /* How the names of the functions start that must come from the same library. May be null. */
    const char *family;
    void *_Atomic for_all_callers;
};

void *sfc_search_next(struct next_function *function, const void *caller);

/*
 * The definition for the code at `caller`, or null if there is none. Unlike dlsym it allocates
 * nothing, keeps dlerror, does not wait for another thread's dlopen, and sees plugins' libraries.
 */
static inline void *sfc_next(struct next_function *function, const void *caller)
{
    void *found = atomic_load_explicit(&function->for_all_callers, memory_order_relaxed);

    return found ? found : sfc_search_next(function, caller);
}

/* In the function's caller, even where that call is the last instruction of its module. */
#define CALLER ((const char *)__builtin_return_address(0) - 1)

/* Whether one loaded module holds both addresses. */
bool sfc_is_same_module(const void *first, const void *second);

#endif
