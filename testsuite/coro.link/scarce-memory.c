/* Preloaded, this fails allocation number $FAILING_ALLOCATION. With 0, it prints their count. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>

void *__libc_malloc(size_t size);
void *__libc_calloc(size_t count, size_t size);
void *__libc_realloc(void *block, size_t size);

static long failing;
static _Atomic long made;

__attribute__((constructor)) static void start(void)
{
    failing = atol(getenv("FAILING_ALLOCATION"));
    made = 0;
    unsetenv("LD_PRELOAD");
}

__attribute__((destructor)) static void end(void)
{
    if (failing == 0)
        printf("%ld\n", (long)made);
}

static int fails(void)
{
    if (++made != failing)
        return 0;
    errno = ENOMEM;
    return 1;
}

void *malloc(size_t size)
{
    return fails() ? NULL : __libc_malloc(size);
}

void *calloc(size_t count, size_t size)
{
    return fails() ? NULL : __libc_calloc(count, size);
}

void *realloc(void *block, size_t size)
{
    return fails() ? NULL : __libc_realloc(block, size);
}
