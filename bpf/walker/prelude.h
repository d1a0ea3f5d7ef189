/* SPDX-License-Identifier: MIT */
/*
 * The walker: the reader's walk, as a BPF program can take it. <sframe-coro-bpf.h> has its
 * interface. Include this in one file of a BPF object, in which vmlinux.h is not included.
 *
 * It passes over the native frames first, and then splices. What is shown is decided by the
 * reader's own policy.h, events.h, shown.h and link-step.h.
 *
 * The verifier checks a global function once, and any other at each call. So whatever is called
 * from a loop or from many places is global, and all state is in one struct in a map. Calls
 * may nest only eight deep, the program and callbacks included, and share 512 bytes of stack.
 */
#ifndef BPF_WALKER_PRELUDE_H
#define BPF_WALKER_PRELUDE_H

#include <linux/bpf.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

/* BPF passes no struct by value, as the policy does. */
#pragma clang attribute push(__attribute__((always_inline)), apply_to = function)
#include "libsframe-coro/splice/events.h"
#include "libsframe-coro/splice/link-step.h"
#include "libsframe-coro/splice/shown.h"
#pragma clang attribute pop

#include "bpf/tables.h"

#define SFC_INLINE static inline __attribute__((always_inline))
/* To the verifier, a pointer that such a function is given may be null. */
#define SFC_GLOBAL __attribute__((noinline))

/* What a callback of bpf_loop returns. */
enum {
    SFC_GO_ON,
    SFC_STOP,
};

#endif
