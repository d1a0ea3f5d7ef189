/* SPDX-License-Identifier: MIT */
/* All that the walk knows of a machine. Every build has every machine, for remote targets. */
#ifndef ARCH_ARCH_H
#define ARCH_ARCH_H

#include "libsframe-coro/arch/instruction.h"
#include "libsframe-coro/formats/rule.h"

enum {
    ARCH_MAX_SAVED = 10,
    ARCH_MAX_SIGRETURN_SIZE = 16,
};

/* Registers go by their DWARF numbers. */
struct arch {
    uint16_t machine;
    uint8_t word_size;
    uint8_t sp_register;
    uint8_t fp_register;
    uint8_t register_count;
    /* What a callee preserves, apart from the two above. */
    uint8_t saved_count;
    uint8_t saved[ARCH_MAX_SAVED];

    uint8_t methods;
    /* If not, a step by the frame pointer gives only a lower bound for the stack pointer. */
    bool frame_record_is_at_top;
    bool signs_return_addresses;
    struct frame_rule frame_pointer_rule;
    struct frame_rule entry_rule; /* at a function's first instruction */
    /* As in instruction.h, or NULL. */
    struct instruction (*decode)(uint64_t bytes);
    int (*pushed_by_plt)(const uint8_t *code, unsigned offset);

    /* The code that a signal handler returns to, and the ucontext_t that it finds on the stack. */
    uint8_t sigreturn_size;
    uint8_t sigreturn[ARCH_MAX_SIGRETURN_SIZE];
    bool sigreturn_may_be_outside_modules;
    uint16_t context_from_sp;
    uint16_t context_pc;
    uint16_t context_registers[RULE_REGISTER_LIMIT];

    int8_t dtv_from_thread_pointer; /* where glibc keeps a thread's vector of TLS blocks */
};

/* A register's index in arch.saved, or -1. */
static inline int arch_saved_index(const struct arch *arch, unsigned number)
{
    for (int index = 0; index < arch->saved_count; index++) {
        if (arch->saved[index] == number)
            return index;
    }
    return -1;
}

extern const struct arch sfc_arch_x86_64;
extern const struct arch sfc_arch_aarch64;
extern const struct arch sfc_arch_i386;

/* The caller of sframe_coro_backtrace or sframe_coro_start, as their assembly stubs record it. */
struct caller {
    uint64_t pc;
    uint64_t sp;
    uint64_t fp;
    uint64_t saved[ARCH_MAX_SAVED]; /* in the order of arch.saved */
};

/* A value that few words have, since each of those is then read again. */
#define GUARDED_LOAD_FAILED 0xfa17
#define TEXT_OF(number) #number
#define TEXT_OF_MACRO(name) TEXT_OF(name)

/* Its first instruction loads the word. If that faults, guard.c goes on in the second function. */
uint64_t sfc_guarded_load(uint64_t address) __attribute__((visibility("hidden")));
uint64_t sfc_guarded_load_failed(void) __attribute__((visibility("hidden")));

#if defined __x86_64__ && defined __LP64__
#define HOST_ARCH sfc_arch_x86_64

/* As in HOST_ARCH, for the loops that cannot wait for a load. */
enum {
    HOST_SP = DWARF_X86_64_SP,
    HOST_FP = DWARF_X86_64_FP,
    HOST_SAVED_COUNT = 5,
};

static inline uint64_t host_signature_mask(void)
{
    return 0;
}
#elif defined __AARCH64EL__ && defined __LP64__
#define HOST_ARCH sfc_arch_aarch64

enum {
    HOST_SP = DWARF_AARCH64_SP,
    HOST_FP = DWARF_AARCH64_FP,
    HOST_SAVED_COUNT = 10,
};

/* The bits that XPACLRI clears, which depend on the size of the address space. */
static inline uint64_t host_signature_mask(void)
{
    const uint64_t user_bits = (UINT64_C(1) << 55) - 1;
    register uint64_t link __asm__("x30") = user_bits;

    __asm__("hint 7" : "+r"(link));
    return ~link;
}
#else
#error "libsframe-coro runs on x86-64 and little-endian AArch64"
#endif

#endif
