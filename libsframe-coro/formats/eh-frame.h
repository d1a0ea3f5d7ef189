/* SPDX-License-Identifier: MIT */
/*
 * .eh_frame of 64-bit files, read in place: its FDEs, and the rows that their programs describe.
 * Addresses are link-time or run-time ones, whichever the caller gave the bytes.
 */
#ifndef FORMATS_EH_FRAME_H
#define FORMATS_EH_FRAME_H

#include "libsframe-coro/formats/bytes.h"
#include "libsframe-coro/formats/rule.h"

/* Made with an initializer. Only `section` and `machine` are needed. */
struct eh_frame {
    /* From the start of .eh_frame to its end or, if that is not known, to its segment's. */
    struct bytes section;
    struct bytes index; /* .eh_frame_hdr. Without it, a look-up reads every FDE. */
    uint16_t machine;   /* e_machine */
    bool is_unlinked;   /* in an object, where no FDE has its start address yet */
};

/* An FDE, with what its CIE says. */
struct eh_fde {
    uint64_t start;
    uint64_t size;
    uint64_t lsda; /* or 0 */
    size_t offset; /* in .eh_frame */
    bool is_signal_frame;
    bool uses_key_b;

    /* For running its program. */
    uint8_t pointer_encoding;
    uint8_t return_column;
    uint16_t machine;
    uint32_t code_alignment;
    int32_t data_alignment;
    struct bytes initial_program;
    struct bytes program;
};

/* Where .eh_frame starts, according to .eh_frame_hdr. */
enum format_status sfc_eh_frame_address(struct bytes index, uint64_t *address);

/* The FDE that covers an address. */
enum format_status sfc_eh_find_fde(const struct eh_frame *eh_frame, uint64_t address,
                                   struct eh_fde *fde);

/* The FDE at an offset that eh_fde.offset once gave. */
enum format_status sfc_eh_fde_at(const struct eh_frame *eh_frame, size_t offset,
                                 struct eh_fde *fde);

/*
 * Each FDE that covers any code, in the section's order. Start with *position at 0, and go on
 * until FORMAT_NOT_FOUND: any other failure is that of one FDE, which has then been passed.
 */
enum format_status sfc_eh_next_fde(const struct eh_frame *eh_frame, size_t *position,
                                   struct eh_fde *fde);

/* What holds from `start` up to `end`. Neighbouring rows may say the same. */
struct eh_row {
    uint64_t start;
    uint64_t end;
    struct frame_rule rule;
    uint32_t argument_size;                           /* DW_CFA_GNU_args_size */
    struct value_rule registers[RULE_REGISTER_LIMIT]; /* the caller's, by DWARF number */
};

/* The row at an address. It uses little stack, however deeply states are remembered. */
enum format_status sfc_eh_find_row(const struct eh_fde *fde, uint64_t address, struct eh_row *row);

/*
 * Calls `visit` for each row in turn, until it returns false. The rows cover the FDE without a gap.
 * In a PLT, whose CFA is computed from the PC, each stretch with one CFA is a row. Not for a signal
 * handler: it takes 3 KiB of stack.
 */
enum format_status sfc_eh_visit_rows(const struct eh_fde *fde,
                                     bool (*visit)(const struct eh_row *row, void *context),
                                     void *context);

#endif
