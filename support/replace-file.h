/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Writes a file so that its path holds either all of the old contents or all of the new. */
#ifndef SUPPORT_REPLACE_FILE_H
#define SUPPORT_REPLACE_FILE_H

#include "support/diagnostic.h"
#include "support/file-watch.h"
#include "support/vector.h"

struct file_piece {
    uint64_t offset;
    const void *bytes;
    size_t size;
};

/* Pieces that do not overlap, with zeroes between them. */
struct file_contents {
    VECTOR(struct file_piece) pieces;
    uint64_t size;
};

/* Whether `bytes` is of that size, and has each piece in its place. */
bool file_contents_match(const struct file_contents *contents, const uint8_t *bytes, size_t size);

/*
 * Creates or replaces the file that `path` leads to. It gets the mode of the file `model` and, if
 * it replaces that very file, its owner and extended attributes. Without a model, it is private.
 * If the model has changed by the last moment, nothing is written.
 */
bool replace_file(const char *path, const struct file_contents *contents,
                  const struct file_watch *model, struct problem *problem);

#endif
