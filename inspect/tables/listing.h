/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A file's functions, each with all that the tables and directives say of it: what dump prints. */
#ifndef INSPECT_TABLES_LISTING_H
#define INSPECT_TABLES_LISTING_H

#include "finish/records.h"
#include "inspect/tables/file-tables.h"
#include "inspect/tables/input-files.h"

struct listed_function {
    uint32_t section; /* in an object, where `start` is an offset in it; else 0 */
    uint64_t start;
    uint64_t size;
    const char *symbol; /* or NULL */

    bool has_rows;
    struct sframe_function sframe; /* iterate over a copy */
    struct eh_fde fde;             /* if it has no rows; of size 0 if it has no FDE either */

    bool is_coroutine;
    bool is_anchor;
    const struct coro_coroutine *resumes; /* NULL in all but its resume function */
    const struct table_span *spans;       /* those that overlap it */
    size_t span_count;
    const struct record *records;
    size_t record_count;
};

struct listing {
    const char *path;
    const char *format; /* libbfd's name for it, or NULL */
    struct image image; /* empty unless the file is ELF */
    char *member_bytes; /* what the image of an archive's member lies in */
    bool is_object;
    struct file_tables tables;
    struct records records;
    VECTOR(struct listed_function) functions; /* sorted by section and start */
};

/* Reads an object or a linked file. listing_close is safe after a failure. */
bool listing_open(struct listing *listing, const struct input_file *file,
                  const char *const *debug_directories, struct problem *problem);
void listing_close(struct listing *listing);

/* The name of the function's section in an object, or NULL. */
const char *listing_section_name(const struct listing *listing,
                                 const struct listed_function *function);

/* Where in the file the function's code is, or UINT64_MAX. */
uint64_t listing_file_offset(const struct listing *listing, const struct listed_function *function);

/* A row's address; in a function whose rows repeat, its offset in the block. */
uint64_t listing_row_address(const struct listed_function *function, const struct sframe_row *row);

/* The part of one of the function's spans that lies in it. */
struct table_span listing_span(const struct listed_function *function, size_t index);

struct listed_point {
    uint32_t index;
    uint64_t pc;
    const char *file; /* NULL without line information */
    int line;
    bool is_approximate; /* the line is only near the co_await */
};

struct listed_point listing_point(const struct listing *listing, const struct coro_point *point);

/* For listing.c: adds an object's SFrame entries, FDEs and symbols, each as a function. */
bool listing_add_object(struct listing *listing, struct problem *problem);

/* On standard output. listing-text.h has the forms for people. */
void listing_print_json(const struct listing *listing);

#endif
