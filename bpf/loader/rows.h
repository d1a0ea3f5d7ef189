/* SPDX-License-Identifier: MIT */
/* The site at every address of a file's code, as sorted rows with an index. */
#ifndef BPF_LOADER_ROWS_H
#define BPF_LOADER_ROWS_H

#include "bpf/loader/cells.h"
#include "libsframe-coro/native/module.h"

/* Sets those two parts of `file`, and has_rules; or cells->is_full. The module's bias is 0. */
void sfc_write_rows(struct cells *cells, const struct module *module, struct sfc_file *file);

#endif
