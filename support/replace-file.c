/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "support/replace-file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <libiberty/libiberty.h>
#include <linux/limits.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "support/clock.h"

bool file_contents_match(const struct file_contents *contents, const uint8_t *bytes, size_t size)
{
    if (contents->size != size)
        return false;
    VECTOR_FOR_EACH (piece, &contents->pieces) {
        const uint8_t *present = bytes + piece->offset;

        if (piece->bytes != present && memcmp(piece->bytes, present, piece->size) != 0)
            return false;
    }
    return true;
}

static bool write_contents(int file, const struct file_contents *contents)
{
    VECTOR_FOR_EACH (piece, &contents->pieces) {
        for (size_t done = 0; done < piece->size;) {
            ssize_t count = pwrite(file, (const char *)piece->bytes + done, piece->size - done,
                                   (off_t)(piece->offset + done));

            if (count <= 0)
                return false;
            done += count;
        }
    }
    return ftruncate(file, (off_t)contents->size) == 0;
}

/* Capabilities, ACLs and security labels, as far as this user may set them. */
static void copy_attributes(int file, const char *model)
{
    static char names[XATTR_LIST_MAX];
    static char value[XATTR_SIZE_MAX];
    ssize_t names_size = listxattr(model, names, sizeof names);

    for (ssize_t at = 0; at < names_size; at += (ssize_t)strlen(names + at) + 1) {
        ssize_t size = getxattr(model, names + at, value, sizeof value);

        if (size >= 0)
            fsetxattr(file, names + at, value, size, 0);
    }
}

struct replacement {
    char *target; /* with symbolic links resolved */
    char *directory;
    char *temporary;
    const struct file_contents *contents;
    const struct file_watch *model;
    bool replaces_model;
};

static bool take_after_model(int file, const struct replacement *job)
{
    const struct stat *status = &job->model->before;
    mode_t mode = status->st_mode & ALLPERMS;

    /* A set-ID bit must not pass to another owner. */
    if (!job->replaces_model || fchown(file, status->st_uid, status->st_gid) != 0)
        mode &= ~(S_ISUID | S_ISGID);
    if (job->replaces_model)
        copy_attributes(file, job->model->path);
    return fchmod(file, mode) == 0;
}

static bool fill(int file, const struct replacement *job)
{
    return write_contents(file, job->contents) && (!job->model || take_after_model(file, job));
}

/* The file gets its name only when it is whole, so that not even SIGKILL leaves a part of it. */
static int write_unnamed(const struct replacement *job)
{
    int file = open(job->directory, O_TMPFILE | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
    char source[sizeof "/proc/self/fd/2147483647"];

    if (file < 0)
        return -1;
    snprintf(source, sizeof source, "/proc/self/fd/%d", file);
    if (fill(file, job) &&
        linkat(AT_FDCWD, source, AT_FDCWD, job->temporary, AT_SYMLINK_FOLLOW) == 0)
        return file;
    close(file);
    return -1;
}

/* Returns 0, or the number of the error. */
static int write_and_rename(const struct replacement *job)
{
    int file = write_unnamed(job);
    int error = 0;

    /* Some file systems, such as NFS, have no unnamed files. */
    if (file < 0) {
        file = open(job->temporary, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, S_IRUSR | S_IWUSR);
        if (file < 0)
            return errno;
        error = fill(file, job) ? 0 : errno;
    }
    if (close(file) != 0 && !error)
        error = errno;
    if (!error && job->model && file_has_changed(job->model))
        error = ESTALE;
    if (!error && rename(job->temporary, job->target) != 0)
        error = errno;
    if (error)
        unlink(job->temporary);
    return error;
}

/* An interruption waits, so that it leaves no temporary file behind. */
static int write_undisturbed(const struct replacement *job)
{
    sigset_t all;
    sigset_t before;

    sigfillset(&all);
    sigdelset(&all, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &all, &before);
    void (*on_size_limit)(int) = signal(SIGXFSZ, SIG_IGN);
    int error = write_and_rename(job);

    signal(SIGXFSZ, on_size_limit);
    sigprocmask(SIG_SETMASK, &before, NULL);
    return error;
}

bool replace_file(const char *path, const struct file_contents *contents,
                  const struct file_watch *model, struct problem *problem)
{
    struct stat status;

    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return fail(problem, "cannot write %s: it is not a regular file", path);

    struct replacement job = {.target = lrealpath(path), .contents = contents, .model = model};
    char *real_model = model ? lrealpath(model->path) : NULL;

    job.replaces_model = model && strcmp(real_model, job.target) == 0;
    job.directory = xasprintf("%.*s.", (int)(lbasename(job.target) - job.target), job.target);
    job.temporary = xasprintf("%s/." PACKAGE_NAME "-%d-%" PRIx64, job.directory, getpid(),
                              clock_ns(CLOCK_REALTIME));

    int error = write_undisturbed(&job);

    free(job.temporary);
    free(job.directory);
    free(job.target);
    free(real_model);
    return !error || fail(problem, "cannot write %s: %s", path, strerror(error));
}
