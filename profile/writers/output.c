/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Picks the writer, and opens and closes the file for it. */
#include "profile/writers/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libgen.h>
#include <libiberty/libiberty.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/replace-file.h"

static const struct format {
    const char *extension;
    bool (*write)(FILE *file, struct profile *profile);
    enum stack_root usual_root;
} formats[] = {
    {".folded", write_folded, ROOT_THREAD},
    {".pb.gz", write_pprof, ROOT_THREAD},
    {".svg", write_flame_graph, ROOT_TASK},
};

static const struct format *format_of(const char *path)
{
    size_t length = strlen(path);

    for (size_t i = 0; i < ARRAY_SIZE(formats); i++) {
        size_t extension_length = strlen(formats[i].extension);

        if (length >= extension_length &&
            strcasecmp(path + length - extension_length, formats[i].extension) == 0)
            return &formats[i];
    }
    return NULL;
}

bool output_has_known_extension(const char *path)
{
    return format_of(path) != NULL;
}

enum stack_root output_usual_root(const char *path)
{
    return format_of(path)->usual_root;
}

static bool fail_to_write(struct problem *problem, int error)
{
    return fail(problem, "cannot write the profile: %s", strerror(error));
}

bool output_check(const char *path, struct problem *problem)
{
    struct stat status;

    /* Opening and closing a named pipe would end its reader. */
    if (stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
        return access(path, W_OK) == 0 || fail_to_write(problem, errno);

    bool existed = lstat(path, &status) == 0;
    int descriptor = open(path, O_WRONLY | O_CREAT | O_NOCTTY, DEFFILEMODE);

    if (descriptor < 0)
        return fail_to_write(problem, errno);
    close(descriptor);
    if (!existed)
        unlink(path);
    return true;
}

/* Closes the file. On failure, errno says why. */
static bool write_to(FILE *file, const struct format *format, struct profile *profile)
{
    if (!file)
        return false;

    void (*on_size_limit)(int) = signal(SIGXFSZ, SIG_IGN);
    bool is_written = format->write(file, profile) && !ferror(file);
    int error = errno;
    bool is_closed = fclose(file) == 0;

    if (is_closed)
        errno = error;
    signal(SIGXFSZ, on_size_limit);
    return is_written && is_closed;
}

/* Not a pipe or a device, a file that is mounted by itself, or one in a read-only directory. */
static bool can_be_replaced(const char *path)
{
    char *target = lrealpath(path);
    struct statx status;
    bool is_plain =
        statx(AT_FDCWD, target, 0, STATX_TYPE, &status) == 0
            ? S_ISREG(status.stx_mode) && !(status.stx_attributes & STATX_ATTR_MOUNT_ROOT)
            : access(path, F_OK) != 0;
    bool can = is_plain && access(dirname(target), W_OK) == 0;

    free(target);
    return can;
}

static bool replace(const char *path, const char *bytes, size_t size, struct problem *problem)
{
    struct file_piece whole = {.bytes = bytes, .size = size};
    struct file_contents contents = {.pieces = {&whole, 1, 1}, .size = size};
    struct file_watch old = file_watch_start(path);
    bool existed = old.before.st_mode != 0;
    mode_t mask = umask(0);

    umask(mask);
    if (!replace_file(path, &contents, existed ? &old : NULL, problem))
        return false;
    if (!existed)
        chmod(path, DEFFILEMODE & ~mask);
    return true;
}

/* The writers want a descriptor, so the new contents are made in a memory file. */
static bool write_and_replace(const char *path, struct profile *profile, struct problem *problem)
{
    int draft = memfd_create("profile", MFD_CLOEXEC);

    if (draft < 0)
        return fail_to_write(problem, errno);

    int copy = dup(draft);
    bool is_written = copy >= 0 && write_to(fdopen(copy, "w"), format_of(path), profile);
    off_t size = is_written ? lseek(draft, 0, SEEK_END) : 0;
    char *bytes = size > 0 ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, draft, 0) : NULL;
    bool is_replaced = is_written && bytes != MAP_FAILED ? replace(path, bytes, size, problem)
                                                         : fail_to_write(problem, errno);

    if (bytes && bytes != MAP_FAILED)
        munmap(bytes, size);
    close(draft);
    return is_replaced;
}

bool output_write(const char *path, struct profile *profile, struct problem *problem)
{
    if (can_be_replaced(path))
        return write_and_replace(path, profile, problem);
    return write_to(fopen(path, "we"), format_of(path), profile) || fail_to_write(problem, errno);
}

static char *rescue_in(const char *directory, const struct format *format, struct profile *profile)
{
    char *path = concat(directory, "/" PACKAGE_NAME "-XXXXXX", format->extension, NULL);
    int descriptor = mkostemps(path, (int)strlen(format->extension), O_CLOEXEC);

    if (descriptor >= 0 && write_to(fdopen(descriptor, "w"), format, profile))
        return path;
    if (descriptor >= 0)
        unlink(path);
    free(path);
    return NULL;
}

/* Where the format that was asked for is too large, the compressed one may not be. */
char *output_rescue(const char *path, struct profile *profile)
{
    const char *const directories[] = {getenv("TMPDIR"), "/tmp", "/var/tmp", "/dev/shm"};
    const struct format *const choices[] = {format_of(path), format_of(".pb.gz")};
    char *rescued = NULL;

    for (size_t choice = 0; choice < ARRAY_SIZE(choices); choice++) {
        for (size_t i = 0; i < ARRAY_SIZE(directories) && !rescued; i++) {
            if (directories[i] && directories[i][0])
                rescued = rescue_in(directories[i], choices[choice], profile);
        }
    }
    return rescued;
}
