/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The file that a profile goes to, in the format that its extension names. */
#ifndef PROFILE_WRITERS_OUTPUT_H
#define PROFILE_WRITERS_OUTPUT_H

#include <stdio.h>

#include "profile/profile.h"
#include "support/diagnostic.h"

#define OUTPUT_EXTENSIONS ".folded, .pb.gz or .svg"

/* Where a stack that is in a task starts. */
enum stack_root {
    ROOT_UNCHOSEN,
    ROOT_THREAD,
    ROOT_TASK,
};

bool output_has_known_extension(const char *path);
enum stack_root output_usual_root(const char *path);

/* Finds out whether the file could be written, and leaves it as it was. */
bool output_check(const char *path, struct problem *problem);

/* The profile must have been symbolized. On failure, a file that was there stays as it was. */
bool output_write(const char *path, struct profile *profile, struct problem *problem);

/* Writes it to some temporary directory instead. Returns the path, to be freed, or NULL. */
char *output_rescue(const char *path, struct profile *profile);

/* One for each format. On failure, errno says why. */
bool write_folded(FILE *file, struct profile *profile);
bool write_pprof(FILE *file, struct profile *profile);
bool write_flame_graph(FILE *file, struct profile *profile);

#endif
