/* SPDX-License-Identifier: MIT */
/*
 * .sframe, versions 1 to 3 in either byte order, read in place. Addresses are link-time or run-time
 * ones, whichever the caller gave the bytes. No name here clashes with libsframe's headers.
 */
#ifndef FORMATS_SFRAME_SECTION_H
#define FORMATS_SFRAME_SECTION_H

#include "libsframe-coro/formats/bytes.h"
#include "libsframe-coro/formats/rule.h"

struct sframe_section {
    struct bytes index; /* the function entries */
    struct bytes rows;
    uint64_t address;
    uint32_t function_count;
    uint32_t row_count;
    uint16_t machine; /* e_machine */
    uint8_t version;
    uint8_t flags;
    uint8_t entry_size;
    int8_t fixed_fp_offset; /* or 0 */
    int8_t fixed_ra_offset; /* or 0 */
};

/* Checks the header, in constant time. `bytes` may run past the section's end. */
enum format_status sfc_sframe_open(struct sframe_section *section, struct bytes bytes);

/* The rule at an address. */
enum format_status sfc_sframe_find_rule(const struct sframe_section *section, uint64_t address,
                                        struct frame_rule *rule);

/* A function's entry, and a cursor over its rows. */
struct sframe_function {
    uint64_t start;
    uint32_t size;
    uint32_t rows_left;
    uint8_t repeat_size; /* if not 0, the rows describe each block of this size, as in a PLT */
    uint8_t offset_size; /* of a row's offset, in bytes */
    uint8_t rule_flags;  /* RULE_SIGNAL_FRAME and RULE_RA_KEY_B */
    bool is_flexible;
    struct bytes rows;
};

struct sframe_row {
    uint32_t offset; /* from the start of the function, or of the repeated block */
    struct frame_rule rule;
};

/* FORMAT_NOT_FOUND past the last one. */
enum format_status sfc_sframe_function(const struct sframe_section *section, uint32_t index,
                                       struct sframe_function *function);
enum format_status sfc_sframe_next_row(const struct sframe_section *section,
                                       struct sframe_function *function, struct sframe_row *row);

#endif
