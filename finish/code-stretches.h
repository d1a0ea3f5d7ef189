/* SPDX-License-Identifier: GPL-3.0-or-later */
/* How a table remembers the code that it was made for, and whether a file still has that code. */
#ifndef FINISH_CODE_STRETCHES_H
#define FINISH_CODE_STRETCHES_H

#include "finish/linked-image.h"
#include "libsframe-coro/formats/coro-table.h"

typedef VECTOR(struct coro_code) code_vector;

/* The entries of CORO_PART_CODE. */
code_vector code_stretches_of(const struct image *image);

enum table_age {
    TABLE_CURRENT,
    TABLE_PATCHED, /* some bytes of the code differ, but too few for the reader's samples to tell */
    TABLE_STALE,   /* the reader ignores it */
};

enum table_age table_age_in(const struct coro_table *table, const struct image *image);

#endif
