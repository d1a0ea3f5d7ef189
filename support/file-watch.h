/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Tells whether a path has been written, replaced or removed since some moment. */
#ifndef SUPPORT_FILE_WATCH_H
#define SUPPORT_FILE_WATCH_H

#include <stdbool.h>
#include <sys/stat.h>

struct file_watch {
    const char *path;
    struct stat before; /* zero if there was no file */
};

/* Borrows `path`. Both functions are safe in a signal handler. */
struct file_watch file_watch_start(const char *path);
bool file_has_changed(const struct file_watch *watch);

#endif
