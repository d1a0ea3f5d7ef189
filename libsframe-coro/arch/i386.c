/* SPDX-License-Identifier: MIT */
/* 32-bit x86, as a remote target and by its frame pointers alone. */
#include "libsframe-coro/arch/arch.h"

#include <elf.h>
#include <sframe-coro.h>

enum {
    EAX,
    ECX,
    EDX,
    EBX,
    ESP,
    EBP,
    ESI,
    EDI,
    REGISTERS
};

const struct arch sfc_arch_i386 = {
    .machine = EM_386,
    .word_size = 4,
    .sp_register = ESP,
    .fp_register = EBP,
    .register_count = REGISTERS,

    .methods = SFRAME_CORO_METHOD_FRAME_POINTER_32,
    .frame_record_is_at_top = true,
    .frame_pointer_rule.cfa = {RULE_REGISTER, EBP, .offset = 8},
    .frame_pointer_rule.return_address = {RULE_AT_CFA, .offset = -4},
    .frame_pointer_rule.frame_pointer = {RULE_AT_CFA, .offset = -8},
    .entry_rule.cfa = {RULE_REGISTER, ESP, .offset = 4},
    .entry_rule.return_address = {RULE_AT_CFA, .offset = -4},
};
