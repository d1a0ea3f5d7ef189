/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Opens files through libbfd, as objdump does: an archive stands for its members. */
#ifndef INSPECT_TABLES_INPUT_FILES_H
#define INSPECT_TABLES_INPUT_FILES_H

#include <bfd.h>

#include "support/diagnostic.h"

struct input_file {
    const char *name; /* the path, or "library.a(member.o)" */
    bfd *handle;
    bool is_member;
    const char *refusal; /* why libbfd does not take it for an object or a program, or NULL */
};

typedef bool input_visitor(const struct input_file *file, void *context, struct problem *problem);

/* Visits the file, or each of its members. Reports every failure, and is true if there was none. */
bool input_files_visit(const char *path, input_visitor *visit, void *context);

/* The whole file, to be freed. NULL if it is cut short. */
char *input_file_read(const struct input_file *file, size_t *size);

#endif
