/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Linked into a program, this makes every allocation in it end the process when it fails, as
 * xmalloc does. Libraries would carry on with less, and often their caller cannot tell: libdw drops
 * a section or a split unit, the demangler gives no name, and qsort stops being stable.
 */
#include <dlfcn.h>
#include <libiberty/libiberty.h>
#include <stdlib.h>

/* A sanitizer has to own these functions. */
#if !defined __SANITIZE_ADDRESS__ && !defined __SANITIZE_THREAD__

static void *checked(void *block, size_t size)
{
    if (!block && size > 0)
        xmalloc_failed(size);
    return block;
}

void *malloc(size_t size)
{
    static void *(*_Atomic next)(size_t);

    if (!next)
        next = dlsym(RTLD_NEXT, __func__);
    return checked(next(size), size);
}

void *calloc(size_t count, size_t size)
{
    static void *(*_Atomic next)(size_t, size_t);

    if (!next)
        next = dlsym(RTLD_NEXT, __func__);
    return checked(next(count, size), count * size);
}

void *realloc(void *block, size_t size)
{
    static void *(*_Atomic next)(void *, size_t);

    if (!next)
        next = dlsym(RTLD_NEXT, __func__);
    return checked(next(block, size), size);
}

#endif
