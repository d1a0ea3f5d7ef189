/* SPDX-License-Identifier: GPL-3.0-or-later */
/* The entries and rows of a .sframe, made from .eh_frame and ready for either encoder. */
#ifndef FINISH_EMIT_SFRAME_DRAFT_H
#define FINISH_EMIT_SFRAME_DRAFT_H

#include "finish/linked-image.h"
#include "libsframe-coro/formats/sframe-format.h"

enum {
    /* A control word and an offset for each of the CFA, the return address and FP. */
    MAX_ROW_WORDS = 6
};

struct draft_row {
    uint32_t offset; /* from the start of the function */
    uint8_t info;
    uint8_t words_size;
    uint8_t words[MAX_ROW_WORDS * sizeof(int32_t)];
};

struct draft_function {
    int64_t start; /* as its entry holds it */
    uint32_t size;
    uint32_t first_row;
    uint16_t row_count;
    uint8_t info;
    uint8_t type;
};

struct sframe_draft {
    uint8_t version;
    uint8_t flags;
    uint8_t abi;
    int8_t fixed_ra_offset;
    VECTOR(struct draft_function) functions; /* sorted */
    VECTOR(struct draft_row) rows;
};

/* For a section at `address`. It leaves out each function that this version cannot describe. */
struct sframe_draft sframe_draft_make(const struct image *image, unsigned version,
                                      uint64_t address);
void sframe_draft_free(struct sframe_draft *draft);

/* The table, to be freed; NULL if the libsframe that is linked in writes another version. */
uint8_t *sframe_draft_encode_by_library(const struct sframe_draft *draft, size_t *size);

#endif
