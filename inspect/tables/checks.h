/* SPDX-License-Identifier: GPL-3.0-or-later */
/* What verify does with tables that are well formed. doc/verify.md has each message. */
#ifndef INSPECT_TABLES_CHECKS_H
#define INSPECT_TABLES_CHECKS_H

#include "finish/model.h"
#include "inspect/tables/file-tables.h"

/* Whether .sframe_coro is whole, and describes code and data that this file has. */
bool coro_matches_file(const struct file_tables *tables, const struct image *image,
                       struct problem *problem);

struct sframe_coverage {
    size_t rows_compared;
    size_t functions_left_out; /* those with an FDE and no SFrame row */
};

/* Whether .sframe can be searched, and says what .eh_frame says wherever both speak. */
bool sframe_matches_file(const struct sframe_section *section, const struct image *image,
                         struct sframe_coverage *coverage, struct problem *problem);

/* Prints how much of the program the table lets a tracer see. */
void coverage_print(const struct file_tables *tables, const struct image *image);

/*
 * Warns of what will not be traced, and returns whether that may be an awaiter. `model` is a fresh
 * analysis, with the user's options if any.
 */
bool coverage_report_gaps(const struct file_tables *tables, const struct image *image,
                          const struct model *model, bool has_options);

/* Whether `size` bytes at an address lie in one loaded segment that has these PF_* flags. */
bool image_maps(const struct image *image, uint64_t address, uint64_t size, uint32_t flags);

#endif
