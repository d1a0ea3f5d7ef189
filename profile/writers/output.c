/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Picks the writer, and opens and closes the file for it. */
#include "profile/writers/output.h"

#include <errno.h>
#include <fcntl.h>
#include <libiberty/libiberty.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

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

bool output_write(const char *path, struct profile *profile, struct problem *problem)
{
    FILE *file = fopen(path, "we");
    if (!file)
        return fail_to_write(problem, errno);

    bool is_written = format_of(path)->write(file, profile) && !ferror(file);
    int error = errno;

    if (fclose(file) != 0)
        return fail_to_write(problem, errno);
    return is_written || fail_to_write(problem, error);
}
