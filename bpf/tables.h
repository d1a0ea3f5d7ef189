/* SPDX-License-Identifier: MIT */
/*
 * What the loader writes and the walker reads. All tables lie in one array of 64-byte cells. An
 * entry's size is a power of two, so none crosses from one cell into the next. Addresses count
 * from the lowest of their file, but for those that coro-format.h counts from its own base.
 */
#ifndef BPF_TABLES_H
#define BPF_TABLES_H

#include <sframe-coro-bpf.h>
#include <sframe-coro.h>

#include "libsframe-coro/formats/coro-format.h"

enum {
    SFC_CELL_SIZE = 64,
    SFC_USUAL_TABLE_BYTES = 64 << 20,
    SFC_INDEX_SHIFT = 8, /* the index has an entry for each 256 bytes of code */
    SFC_SEGMENTS_MAX = 8,
    SFC_IDENTITIES_MAX = 1 << 15,
};

#define SFC_STRIDE(type)                                                                           \
    (sizeof(type) <= 4 ? 4 : sizeof(type) <= 8 ? 8 : sizeof(type) <= 16 ? 16 : 32)

/* What a place counts from: a DWARF register, or one of the last two. */
enum sfc_base {
    SFC_RAX,
    SFC_RDX,
    SFC_RCX,
    SFC_RBX,
    SFC_RSI,
    SFC_RDI,
    SFC_FP,
    SFC_SP,
    SFC_R8,
    SFC_R9,
    SFC_R10,
    SFC_R11,
    SFC_R12,
    SFC_R13,
    SFC_R14,
    SFC_R15,
    SFC_CFA,
    SFC_NOWHERE,
};

enum {
    SFC_SAVED_COUNT = 5 /* as in struct arch */
};

/* The value base + offset; or, if it is loaded, `addend` more than what is stored there. */
struct sfc_place {
    uint8_t base;
    uint8_t is_loaded;
    int16_t addend;
    int32_t offset;
};

enum sfc_site_flag {
    SFC_HAS_RULE = 1,
    SFC_OUTERMOST = 2,
    SFC_SIGNAL_FRAME = 4,
    SFC_SIGRETURN = 8,
    SFC_SAVED_FROM_FP = 16,
    SFC_ANCHOR = 32,
};

/* The reader's struct site, in one cell. */
struct sfc_site {
    struct sfc_place cfa;
    struct sfc_place return_address;
    struct sfc_place frame_pointer;
    struct sfc_place coroutine_frame;
    struct sfc_place anchor_origin;
    uint32_t resume; /* from the coroutine table's base */
    uint16_t anchor;
    uint8_t phase;
    uint8_t flags;
    /* Bits by DWARF number, as in struct site. */
    uint16_t kept;
    uint16_t stored;
    int16_t saved[SFC_SAVED_COUNT];
    uint8_t state_flags; /* enum coro_state_flag */
    uint8_t index_byte;
};

_Static_assert(sizeof(struct sfc_site) == SFC_CELL_SIZE, "a site is a cell, with no padding");

/* The site that holds from `address` up to the next row. */
struct sfc_row {
    uint32_t address;
    uint32_t cell; /* or 0, if nothing is known */
};

struct sfc_point {
    struct coro_point point;
    uint32_t waits;
    uint32_t child_slot;
};

enum sfc_part {
    SFC_INDEX, /* uint32_t: the row that holds at the start of each stretch of code */
    SFC_ROWS,
    SFC_COROUTINES,
    SFC_POINTS,
    SFC_LINKS,
    SFC_STEPS,
    SFC_ANCHORS,
    SFC_OBJECTS,
    SFC_INLINED_CALLS,
    SFC_PART_COUNT,
};

struct sfc_array {
    uint32_t offset; /* in bytes */
    uint32_t count;
    uint32_t stride;
};

struct sfc_segment {
    uint32_t file_offset;
    uint32_t size;
    uint32_t address;
};

/* The value for a file's identity. */
struct sfc_file {
    uint64_t lowest_address; /* as linked */
    uint32_t size;
    uint32_t code_start;
    uint32_t code_size;
    int32_t coro_base;
    uint16_t number;
    bool has_rules;
    bool is_left_out;
    struct sfc_segment segments[SFC_SEGMENTS_MAX];
    struct sfc_array parts[SFC_PART_COUNT];
};

/* Through this the loader asks the walker about the loader's own process. */
struct sfc_probe {
    struct sframe_coro_bpf_identity identity;
    uint64_t pid_namespace;
    uint32_t pid_level;
    uint32_t reserved;
};

/* Where in a file's addresses a byte of it is loaded. */
static inline bool sfc_address_at_offset(const struct sfc_file *file, uint64_t offset,
                                         uint32_t *address)
{
    for (unsigned index = 0; index < SFC_SEGMENTS_MAX; index++) {
        const struct sfc_segment *segment = &file->segments[index];

        if (offset - segment->file_offset < segment->size) {
            *address = offset - segment->file_offset + segment->address;
            return true;
        }
    }
    return false;
}

#endif
