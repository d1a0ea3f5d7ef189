/* SPDX-License-Identifier: MIT */
/* Copies this process's memory through the kernel, which fails where a load would fault. */
#ifndef MEMORY_SAFE_READ_H
#define MEMORY_SAFE_READ_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>
#include <sys/uio.h>

/*
 * Copies the `from` spans, in order, into the `to` spans. Returns how many bytes came before the
 * first span that is unreadable. No `from` span may cross a page, and all hold at most 8192 bytes.
 */
size_t sfc_safe_read(const struct iovec *to, size_t to_count, const struct iovec *from,
                     size_t from_count);

/* Whether guarded reads have been chosen, and are safe on this thread for now. */
bool sfc_may_load_guarded(void);

/* Whether the program has ruled some way out, as it does ahead of a seccomp filter. */
bool sfc_reading_is_restricted(void);

/* gettid, without the system call. */
pid_t sfc_thread_id(void);

#endif
