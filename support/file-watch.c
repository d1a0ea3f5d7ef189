/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "support/file-watch.h"

struct file_watch file_watch_start(const char *path)
{
    struct file_watch watch = {.path = path};

    if (stat(path, &watch.before) != 0)
        watch.before = (struct stat){0};
    return watch;
}

bool file_has_changed(const struct file_watch *watch)
{
    const struct stat *before = &watch->before;
    const struct stat now = file_watch_start(watch->path).before;

    return now.st_ino != before->st_ino || now.st_size != before->st_size ||
           now.st_ctim.tv_sec != before->st_ctim.tv_sec ||
           now.st_ctim.tv_nsec != before->st_ctim.tv_nsec;
}
