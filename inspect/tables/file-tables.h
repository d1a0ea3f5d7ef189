/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A file's .sframe and .sframe_coro, found and checked for dump and verify. */
#ifndef INSPECT_TABLES_FILE_TABLES_H
#define INSPECT_TABLES_FILE_TABLES_H

#include "finish/code-stretches.h"
#include "libsframe-coro/formats/coro-table.h"
#include "libsframe-coro/formats/sframe-section.h"

/* The cure for a table that is missing, stale or damaged. */
#define RUN_ANNOTATE "run 'sframe-coro annotate' on the file"

/* One row of .sframe_coro, with its addresses worked out. */
struct table_span {
    uint64_t start;
    uint64_t end;
    const struct coro_state *state;
    const struct coro_coroutine *coroutine; /* or NULL */
};

/* Whether a tracer wants the coroutine's frame in this phase. */
static inline bool phase_has_frame(enum coro_phase phase)
{
    return phase != CORO_PHASE_NONE && phase != CORO_PHASE_HANDING_OVER;
}

/* It borrows the file's bytes. Every row decodes, and every index is in range. */
struct file_tables {
    bool has_sframe;
    bool sframe_is_loaded; /* PT_GNU_SFRAME leads to it */
    struct sframe_section sframe;

    struct module_notes notes;
    bool has_coro;
    bool coro_is_loaded; /* the note leads to it */
    enum table_age age;
    size_t coro_size;
    struct coro_table coro;
    VECTOR(struct table_span) spans; /* sorted */
};

/* Finds them as the reader does, or else by their sections. Fails if one is damaged. */
bool file_tables_find(struct file_tables *tables, const struct image *image,
                      struct problem *problem);

/* For an object, whose only table is its .sframe section. */
bool file_tables_open_sframe(struct file_tables *tables, struct bytes bytes,
                             struct problem *problem);

void file_tables_free(struct file_tables *tables);

/* Checks all that the format demands of a table, apart from the file that it describes. */
bool coro_structure_check(const struct coro_table *table, struct problem *problem);

#endif
