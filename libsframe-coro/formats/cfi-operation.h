/* SPDX-License-Identifier: MIT */
/* DWARF's call frame instructions, reduced to the few things that they do. For eh-rows.c. */
#ifndef FORMATS_CFI_OPERATION_H
#define FORMATS_CFI_OPERATION_H

#include "libsframe-coro/formats/eh-frame.h"

enum {
    PLT_ENTRY_SIZE = 16,
    PLT_PUSH_SIZE = 8,
};

enum cfi_action {
    CFI_NOTHING,
    CFI_UNSUPPORTED,
    CFI_ADVANCE,            /* by `number` bytes */
    CFI_SET_LOCATION,       /* to the address `number` */
    CFI_SET_CFA,            /* to register `column` + `number` */
    CFI_SET_CFA_BASE,       /* to register `column` */
    CFI_SET_CFA_OFFSET,     /* to `number` */
    CFI_SET_CFA_EXPRESSION, /* to `rule`, with `plt_push_offset` */
    CFI_SET_REGISTER,       /* `column` to `rule` */
    CFI_RESTORE_REGISTER,   /* `column` to what the CIE says */
    CFI_REMEMBER_STATE,
    CFI_RESTORE_STATE,
    CFI_NEGATE_RA_STATE,
    CFI_SET_ARGUMENT_SIZE, /* to `number` */
};

struct cfi_operation {
    uint8_t action;
    uint8_t column; /* RULE_REGISTER_LIMIT stands for every register from there up */
    /* If not 0: from this offset in each PLT entry on, the CFA is one pushed word further. */
    uint8_t plt_push_offset;
    uint64_t number;
    struct value_rule rule;
};

/* Decodes the next instruction of one of the FDE's two programs. Check the cursor afterwards. */
void sfc_cfi_decode(struct bytes *program, const struct eh_fde *fde,
                    struct cfi_operation *operation);

#endif
