/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Arguments that several commands take. */
#ifndef TOOLS_OPTIONS_H
#define TOOLS_OPTIONS_H

#include <argp.h>
#include <sys/stat.h>

static inline const char *parse_directory(const char *path, const struct argp_state *state)
{
    struct stat status;

    if (stat(path, &status) != 0 || !S_ISDIR(status.st_mode))
        argp_error(state, "'%s' is not a directory", path);
    return path;
}

#endif
