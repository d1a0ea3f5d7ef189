/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "support/install.h"

#include <dlfcn.h>
#include <libgen.h>
#include <libiberty/libiberty.h>
#include <link.h>
#include <stdbool.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <unistd.h>

static const char *const configured[] = {
    [INSTALL_PKGLIB] = PKGLIBDIR,
    [INSTALL_PKGDATA] = PKGDATADIR,
};

/* The program or shared object that this code is linked into. */
static char *own_file(void)
{
    Dl_info symbol;
    struct link_map *module = NULL;

    dladdr1(configured, &symbol, (void **)&module, RTLD_DL_LINKMAP);
    if (module && module->l_name[0])
        return lrealpath(module->l_name);

    char *program = realpath("/proc/self/exe", NULL);

    return program ? program : lrealpath((const char *)getauxval(AT_EXECFN));
}

static bool is_in_pkglib(const char *file)
{
    char *copy = xstrdup(file);
    char *landmark = concat(dirname(copy), "/ld-plugin.so", NULL);
    bool found = access(landmark, F_OK) == 0;

    free(landmark);
    free(copy);
    return found;
}

char *install_path(enum install_directory directory, const char *name)
{
    char *file = own_file();
    const char *home = is_in_pkglib(file) ? PKGLIBDIR "/" : BINDIR "/";
    /* This is null for a tree that is still where it was configured to be. */
    char *moved = make_relative_prefix(file, home, configured[directory]);
    char *resolved = lrealpath(moved ? moved : configured[directory]);
    char *path = concat(resolved, "/", name, NULL);

    free(resolved);
    free(moved);
    free(file);
    return path;
}
