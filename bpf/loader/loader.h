/* SPDX-License-Identifier: MIT */
/* What the loader offers this project beyond sframe-coro-bpf.h. */
#ifndef BPF_LOADER_LOADER_H
#define BPF_LOADER_LOADER_H

struct sframe_coro_bpf;

/* Waits for the tables that are being written, so that each file's is_left_out is final. */
void sfc_loader_wait(struct sframe_coro_bpf *loader);

#endif
