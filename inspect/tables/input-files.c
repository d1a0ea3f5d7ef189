/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/tables/input-files.h"

#include <libiberty/libiberty.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "support/text.h"

/* binutils 2.42 renamed it. */
#if HAVE_DECL_BFD_BREAD
#undef bfd_read
#define bfd_read bfd_bread
#endif

enum {
    MAX_ARCHIVE_DEPTH = 16 /* a thin archive can name itself */
};

struct visit {
    input_visitor *visitor;
    void *context;
    unsigned depth;
};

static bool visit_file(struct input_file file, struct visit visit);

static bool visit_members(const struct input_file *archive, struct visit visit)
{
    bool is_sound = true;

    if (++visit.depth > MAX_ARCHIVE_DEPTH) {
        report_error(archive->name, "archives are nested more than %d deep", MAX_ARCHIVE_DEPTH);
        return false;
    }

    bfd *member = bfd_openr_next_archived_file(archive->handle, NULL);
    bfd_error_type error = bfd_get_error();

    while (member) {
        char *stored = text_make_printable(xstrdup(bfd_get_filename(member)));
        char *name = xasprintf("%s(%s)", archive->name, stored);

        is_sound &= visit_file((struct input_file){name, member, .is_member = true}, visit);
        free(name);
        free(stored);

        bfd *next = bfd_openr_next_archived_file(archive->handle, member);

        error = next == member ? bfd_error_malformed_archive : bfd_get_error();
        bfd_close(member);
        member = next == member ? NULL : next;
    }
    if (error == bfd_error_no_more_archived_files)
        return is_sound;
    report_error(archive->name, "%s; make the archive again",
                 bfd_is_thin_archive(archive->handle) ? "a file that it names is missing or damaged"
                                                      : "it is truncated or damaged");
    return false;
}

static bool visit_file(struct input_file file, struct visit visit)
{
    struct problem problem;

    if (bfd_check_format(file.handle, bfd_archive))
        return visit_members(&file, visit);
    if (!bfd_check_format(file.handle, bfd_object))
        file.refusal = bfd_errmsg(bfd_get_error());
    if (visit.visitor(&file, visit.context, &problem))
        return true;
    report_error(file.name, "%s", problem.text);
    return false;
}

/* libbfd complains as it tries each target on a damaged file. The failure is reported once. */
static void ignore_complaint(const char *format, va_list arguments)
{
    (void)format;
    (void)arguments;
}

bool input_files_visit(const char *path, input_visitor *visitor, void *context)
{
    struct stat status;

    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        report_error(path, "not a regular file");
        return false;
    }
    bfd_init();
    bfd_set_error_handler(ignore_complaint);

    bfd *handle = bfd_openr(path, NULL);

    if (!handle) {
        report_error(path, "%s", bfd_errmsg(bfd_get_error()));
        return false;
    }

    bool is_sound = visit_file((struct input_file){.name = path, .handle = handle},
                               (struct visit){.visitor = visitor, .context = context});

    bfd_close(handle);
    return is_sound;
}

char *input_file_read(const struct input_file *file, size_t *size)
{
    *size = bfd_get_file_size(file->handle);

    char *bytes = xmalloc(*size);

    if (bfd_seek(file->handle, 0, SEEK_SET) == 0 && bfd_read(bytes, *size, file->handle) == *size)
        return bytes;
    free(bytes);
    return NULL;
}
