/* SPDX-License-Identifier: MIT */
/* Writes one file's tables in a thread of their own. */
#ifndef BPF_LOADER_BACKGROUND_H
#define BPF_LOADER_BACKGROUND_H

#include "bpf/loader/file.h"

struct background_load;

/* The descriptor may be closed afterwards. NULL if it cannot be started. */
struct background_load *sfc_background_start(const struct cells *cells, int descriptor,
                                             size_t size);

bool sfc_background_is_done(const struct background_load *load);

/* Waits for the thread, frees `load`, and returns what sfc_write_tables gave. */
struct sfc_file sfc_background_finish(struct background_load *load);

#endif
