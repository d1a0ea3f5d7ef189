/* SPDX-License-Identifier: MIT */
/* Where a native walk is, and the registers that it holds. */
#ifndef NATIVE_REGISTERS_H
#define NATIVE_REGISTERS_H

#include "libsframe-coro/native/position.h"
#include "libsframe-coro/native/site.h"

/* All the registers of a frame that a walk was started at. */
struct given_registers {
    uint32_t known;
    uint64_t value[RULE_REGISTER_LIMIT];
};

/* The callee-saved registers of one frame, by index in arch.saved. */
struct saved_registers {
    uint32_t known;
    uint32_t stored; /* these are still only the address of the value */
    uint64_t value[ARCH_MAX_SAVED];
};

/* The recording by which a walk passed its first `depth` frames, if any: see replay.h. */
struct replayed {
    uint64_t lock_count;
    struct recording *recording;
    uint32_t depth;
};

struct native {
    struct position at;
    struct position saved_at; /* the frame that `saved` is for */
    struct saved_registers saved;
    struct replayed replayed;
    /* Where all the registers of the last interrupted frame, or of the first, are: */
    uint64_t context; /* the address of a ucontext_t, or 0 */
    const struct given_registers *given;
    uint8_t end; /* enum sframe_coro_end; unless NONE, there is no frame at `at` */
};

/* Makes them the caller's. `base` is what site.saved counts from. */
INLINE void saved_registers_restore(struct saved_registers *saved, unsigned count,
                                    const struct site *site, uint64_t base)
{
#pragma GCC unroll ARCH_MAX_SAVED
    for (unsigned index = 0; index < count; index++) {
        uint64_t slot = base + site->saved[index] * sizeof(uint64_t);

        /* Which ones a function saves cannot be predicted: keeps this out of any branch. */
        __asm__("" : "+r"(slot));
        saved->value[index] = site->stored >> index & 1 ? slot : saved->value[index];
    }
    saved->known = (saved->known & site->kept) | site->stored;
    saved->stored |= site->stored;
}

#endif
