/* SPDX-License-Identifier: MIT */
/* The walker's sites, from what the reader's decoders give. */
#ifndef BPF_LOADER_SITES_H
#define BPF_LOADER_SITES_H

#include "bpf/tables.h"
#include "libsframe-coro/native/site.h"

/* Takes the rule and the saved registers. */
struct sfc_site sfc_site_with_rule(const struct site *decoded);

/* Adds what a coroutine table says at a link-time address. Returns false if that is nothing. */
bool sfc_site_add_state(struct sfc_site *site, const struct coro_table *table, uint64_t address);

#endif
