/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/preload.h"

#include <errno.h>
#include <libiberty/libiberty.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "binary/debug-file.h"
#include "binary/image.h"
#include "hooks/markup/wording.h"
#include "support/install.h"

#define HOOKS_LIBRARY "libsframe-coro-hooks.so.0"

void environment_append(const char *name, const char *item)
{
    const char *before = getenv(name);
    char *value = before && *before ? concat(before, ":", item, NULL) : xstrdup(item);

    setenv(name, value, true);
    free(value);
}

void preload_library(const char *path)
{
    environment_append("LD_PRELOAD", path);
    /* AddressSanitizer would refuse to run behind a preloaded library. */
    environment_append("ASAN_OPTIONS", "verify_asan_link_order=0");
}

bool preload_crash_reports(struct problem *problem)
{
    char *relative = install_path(INSTALL_PKGLIB, "..");
    char *directory = lrealpath(relative);
    char *path = concat(directory, "/" HOOKS_LIBRARY, NULL);
    bool is_loadable = true;

    if (access(path, R_OK) != 0) {
        is_loadable = fail(problem, "cannot open %s: %s; install " PACKAGE_NAME " again", path,
                           strerror(errno));
    } else if (!strpbrk(path, PRELOAD_SPECIAL_CHARACTERS)) {
        preload_library(path);
    } else if (!strpbrk(path, ":;$")) {
        environment_append("LD_LIBRARY_PATH", directory);
        preload_library(HOOKS_LIBRARY);
    } else {
        is_loadable = fail(problem,
                           "the loader cannot be given %s; install " PACKAGE_NAME
                           " under a path with no ':', ';' or '$'",
                           path);
    }
    setenv(REPORT_VARIABLE, "1", true);
    free(path);
    free(directory);
    free(relative);
    return is_loadable;
}

static char *find_program(const char *command)
{
    const char *entry = getenv("PATH");

    if (strchr(command, '/') || !entry)
        return xstrdup(command);
    for (;; entry++) {
        int length = (int)strcspn(entry, ":");
        char *path = xasprintf("%.*s%s%s", length, entry, length ? "/" : "", command);

        entry += length;
        if (access(path, X_OK) == 0 || *entry == '\0')
            return path;
        free(path);
    }
}

static bool is_static(const char *path)
{
    struct image image;

    image_init(&image, elf_map_file(path), path);

    bool lacks_loader = image.segments.count > 0;

    VECTOR_FOR_EACH (segment, &image.segments)
        lacks_loader &= segment->p_type != PT_INTERP;
    image_close(&image);
    return lacks_loader;
}

static bool changes_identity(const char *path)
{
    struct stat file;

    return stat(path, &file) == 0 && (((file.st_mode & S_ISUID) && file.st_uid != getuid()) ||
                                      ((file.st_mode & S_ISGID) && file.st_gid != getgid()));
}

const char *preload_obstacle(const char *command)
{
    char *path = find_program(command);
    const char *obstacle = NULL;

    if (is_static(path))
        obstacle = "it is linked statically";
    else if (changes_identity(path))
        obstacle = "it runs as another user or group";
    free(path);
    return obstacle;
}
