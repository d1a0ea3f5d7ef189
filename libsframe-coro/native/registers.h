/* SPDX-License-Identifier: MIT */
/* Where a native walk is, and the registers that it holds. */
#ifndef NATIVE_REGISTERS_H
#define NATIVE_REGISTERS_H

#include "libsframe-coro/arch/arch.h"
#include "libsframe-coro/native/position.h"

/* All the registers of a frame that a walk was started at. */
struct given_registers {
    uint32_t known;
    uint64_t value[RULE_REGISTER_LIMIT];
};

struct native {
    struct position at;
    struct position saved_at; /* the frame that the members below are for */
    uint64_t saved[ARCH_MAX_SAVED];
    uint16_t saved_known;  /* by index in `saved` */
    uint16_t saved_stored; /* these are still only the address of the value */
    uint8_t end;           /* enum sframe_coro_end; unless NONE, there is no frame at `at` */
    /* Where the other registers are, if anywhere: */
    uint64_t context; /* the address of a ucontext_t */
    const struct given_registers *given;
};

#endif
