/*
 * Preloaded, this makes something happen at an exact moment of the finisher's work. Before its
 * first call of FUNCTION, it runs the shell command in $MEANWHILE_FUNCTION.
 */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void run_once(const char *variable)
{
    const char *name = program_invocation_short_name;
    const char *command = getenv(variable);

    if (command && (strcmp(name, "finish-link") == 0 || strcmp(name, "sframe-coro") == 0)) {
        system(command);
        unsetenv(variable);
    }
}

/* The input is mapped, and the analysis is about to start. */
void *dwarf_begin_elf(void *elf, int mode, void *group)
{
    void *(*real)(void *, int, void *) = dlsym(RTLD_NEXT, __func__);

    run_once("MEANWHILE_dwarf_begin_elf");
    return real(elf, mode, group);
}

/* The output is written, and is not yet in its place. */
int ftruncate(int file, off_t size)
{
    int (*real)(int, off_t) = dlsym(RTLD_NEXT, __func__);

    run_once("MEANWHILE_ftruncate");
    return real(file, size);
}
