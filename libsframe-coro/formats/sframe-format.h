/* SPDX-License-Identifier: MIT */
/*
 * The constants of SFrame versions 1 to 3, from binutils' sframe-spec. An installed <sframe.h>
 * knows only its own release's versions, and the reader must build without one.
 */
#ifndef FORMATS_SFRAME_FORMAT_H
#define FORMATS_SFRAME_FORMAT_H

#include <stdint.h>

#define SF_SECTION_NAME ".sframe"

enum {
    SF_SEGMENT_TYPE = 0x6474e554, /* PT_GNU_SFRAME */
    SF_SECTION_TYPE = 0x6ffffff4, /* SHT_GNU_SFRAME */
    SF_MAGIC = 0xdee2,
    SF_VERSION_1 = 1,
    SF_VERSION_2 = 2,
    SF_VERSION_3 = 3,
    SF_V1_ENTRY_SIZE = 17,
    SF_V2_ENTRY_SIZE = 20,
    SF_V3_ENTRY_SIZE = 16,
    /* Version 1 has no field for it, and used it only for the x86-64 PLT. */
    SF_V1_REPEAT_SIZE = 16,
};

/* The offsets count from the end of the auxiliary header, which follows this. */
struct sf_header {
    uint16_t magic;
    uint8_t version;
    uint8_t flags;
    uint8_t abi;
    int8_t fixed_fp_offset;
    int8_t fixed_ra_offset;
    uint8_t auxiliary_size;
    uint32_t function_count;
    uint32_t row_count;
    uint32_t rows_size;
    uint32_t index_offset;
    uint32_t rows_offset;
};

enum sf_header_flag {
    SF_SORTED = 0x1,
    SF_FRAME_POINTER = 0x2,
    SF_START_FROM_FIELD = 0x4, /* rather than from the section */
    SF_KNOWN_FLAGS = SF_SORTED | SF_FRAME_POINTER | SF_START_FROM_FIELD,
};

enum sf_abi {
    SF_ABI_AARCH64_BIG = 1,
    SF_ABI_AARCH64_LITTLE = 2,
    SF_ABI_X86_64 = 3,
    SF_ABI_S390X = 4,
};

/* Sizes are stored as their logarithm. */
enum {
    SF_MAX_SIZE_CODE = 2
};

/* A function's two info bytes. */
enum {
    SF_FUNCTION_OFFSET_SIZE_MASK = 0x0f,
    SF_FUNCTION_REPEATS = 0x10,
    SF_FUNCTION_KEY_B = 0x20,
    SF_FUNCTION_SIGNAL_FRAME = 0x80,
    SF_FUNCTION_TYPE_MASK = 0x1f,
    SF_TYPE_DEFAULT = 0,
    SF_TYPE_FLEXIBLE = 1,
};

/* A row's info byte. */
enum {
    SF_ROW_FROM_SP = 0x01,
    SF_ROW_COUNT_SHIFT = 1,
    SF_ROW_COUNT_MASK = 0xf,
    SF_ROW_SIZE_SHIFT = 5,
    SF_ROW_SIZE_MASK = 0x3,
    SF_ROW_RA_SIGNED = 0x80,
};

/* A flexible row's control word. */
enum {
    SF_CONTROL_PADDING = 0, /* no offset follows it */
    SF_CONTROL_FROM_REGISTER = 0x1,
    SF_CONTROL_LOADS = 0x2,
    SF_CONTROL_REGISTER_SHIFT = 3,
};

enum {
    SF_S390X_CFA_SCALE = 8,
    SF_S390X_CFA_BIAS = 160,
    /* In version 2, an odd offset is a register's number, shifted left by one. */
    SF_S390X_IS_REGISTER = 0x1,
};

#endif
