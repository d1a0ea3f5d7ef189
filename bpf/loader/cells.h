/* SPDX-License-Identifier: MIT */
/* The memory that holds every file's tables. It is shared with the kernel, and only ever grows. */
#ifndef BPF_LOADER_CELLS_H
#define BPF_LOADER_CELLS_H

#include <stdatomic.h>

#include "bpf/tables.h"

enum {
    RECENT_SITES = 1 << 14
};

/* Each thread that writes has its own copy of this. */
struct cells {
    struct sfc_site *memory;
    uint32_t count;
    atomic_uint *used; /* the first stays zero, and is the site of which nothing is known */
    bool is_full;
    uint32_t recent_sites[RECENT_SITES]; /* by hash */
};

/* Room for an array. NULL, with is_full set, if there is none, and while that stays set. */
void *sfc_cells_take(struct cells *cells, struct sfc_array *array, size_t count, size_t stride);

/* A cell that holds this site; most often one that did already. */
uint32_t sfc_cells_add_site(struct cells *cells, const struct sfc_site *site);

#endif
