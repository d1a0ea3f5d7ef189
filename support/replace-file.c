/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "support/replace-file.h"

#include <errno.h>
#include <libgen.h>
#include <libiberty/libiberty.h>
#include <linux/limits.h>
#include <signal.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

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

static bool take_after(int file, const char *model, bool replaces_model)
{
    struct stat status;

    if (stat(model, &status) != 0)
        return false;
    /* A set-ID bit must not pass to another owner. */
    if (!replaces_model || fchown(file, status.st_uid, status.st_gid) != 0)
        status.st_mode &= ~(S_ISUID | S_ISGID);
    if (replaces_model)
        copy_attributes(file, model);
    return fchmod(file, status.st_mode & ALLPERMS) == 0;
}

static bool write_and_rename(char *temporary, const char *target,
                             const struct file_contents *contents, const char *model)
{
    int file = mkstemp(temporary);

    if (file < 0)
        return false;

    char *real_model = model ? lrealpath(model) : NULL;
    bool written = write_contents(file, contents) &&
                   (!model || take_after(file, model, strcmp(real_model, target) == 0));
    bool done = close(file) == 0 && written && rename(temporary, target) == 0;
    int error = errno;

    if (!done)
        unlink(temporary);
    free(real_model);
    errno = error;
    return done;
}

bool replace_file(const char *path, const struct file_contents *contents, const char *model,
                  struct problem *problem)
{
    struct stat status;

    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode))
        return fail(problem, "cannot write %s: it is not a regular file", path);

    char *target = lrealpath(path);
    char *directory = xstrdup(target);
    char *temporary = concat(dirname(directory), "/." PACKAGE_NAME "-XXXXXX", NULL);
    sigset_t all;
    sigset_t before;

    /* An interruption waits, so that it leaves no temporary file behind. */
    sigfillset(&all);
    sigdelset(&all, SIGXFSZ);
    sigprocmask(SIG_BLOCK, &all, &before);
    void (*on_size_limit)(int) = signal(SIGXFSZ, SIG_IGN);
    bool done = write_and_rename(temporary, target, contents, model) ||
                fail(problem, "cannot write %s: %s", path, strerror(errno));

    signal(SIGXFSZ, on_size_limit);
    sigprocmask(SIG_SETMASK, &before, NULL);
    free(temporary);
    free(directory);
    free(target);
    return done;
}
