/* SPDX-License-Identifier: MIT */
/* What the core needs to know of its own process. linux/ provides it, all async-signal-safe. */
#ifndef MEMORY_SELF_H
#define MEMORY_SELF_H

#include "libsframe-coro/native/cache.h"
#include "libsframe-coro/native/image.h"

enum {
    WORD_SIZE = sizeof(uint64_t),
    SMALLEST_PAGE = 4096, /* no mapping is smaller, and none starts below it */
};

/* For a function whose stack frame must not become part of its caller's. */
#define OWN_FRAME __attribute__((noinline))
#define INLINE static inline __attribute__((always_inline))

/* Any other model may allocate at a thread's first access. */
#define THREAD_LOCAL _Thread_local __attribute__((tls_model("initial-exec")))

typedef uint64_t __attribute__((may_alias, aligned(1))) loose_word;

static inline uint64_t load_word(uint64_t address)
{
    return *(const loose_word *)address;
}

bool sfc_self_find_image(uint64_t address, struct loaded_image *image);

/* How to cache facts about this address. False if it is in no module that can be told again. */
bool sfc_self_cache_view(uint64_t address, struct cache_view *view);

/* The rule that was registered for generated code at this address. */
bool sfc_self_find_generated_rule(uint64_t address, struct frame_rule *rule);

/* Addresses from `low` up to `high`, which plain loads can read. */
struct stack_range {
    uint64_t low;
    uint64_t high;
};

/* As much of this thread's own stack as has been validated. */
extern THREAD_LOCAL struct stack_range sfc_self_stack __attribute__((visibility("hidden")));

/* Extends sfc_self_stack down to `sp`. Returns false if that is not on this thread's own stack. */
bool sfc_self_extend_stack(uint64_t sp);

uint64_t sfc_self_thread_pointer(void);
uint64_t sfc_self_thread_specific(uint32_t key);

/* This thread's alternate stack for signals; empty if it has none. */
struct stack_range sfc_self_signal_stack(void);

#endif
