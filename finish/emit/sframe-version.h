/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Which version of .sframe to write. */
#ifndef FINISH_EMIT_SFRAME_VERSION_H
#define FINISH_EMIT_SFRAME_VERSION_H

#include "finish/linked-image.h"

struct sframe_choice {
    unsigned version;   /* the user's, or 0 */
    const char *linker; /* the program that made the file, or NULL */
};

/*
 * For a section at `address`: the user's version, or else the newest that the binutils in use can
 * read. That is raised to the version that the file already has, and to one that reaches its code.
 */
unsigned sframe_version_choose(const struct image *image, struct sframe_choice choice,
                               uint64_t address);

/* The version of the file's .sframe section, or 0 if it has none that can be read. */
unsigned sframe_version_present(const struct image *image);

#endif
