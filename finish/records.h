/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Reads the records that directives leave, from an object or a linked file. */
#ifndef FINISH_RECORDS_H
#define FINISH_RECORDS_H

#include "finish/linked-image.h"

/* doc/directives.md specifies the stored form. */
#define RECORD_SECTION_NAME ".sframe_coro_records"

enum record_kind {
    RECORD_ENTRY = 1,      /* .cfi_coroutine_frame, with no operand */
    RECORD_FRAME_REGISTER, /* the frame is in register `operand` */
    RECORD_FRAME_STORED,   /* it is stored at register `operand` + `value` */
    RECORD_FRAME_UNKNOWN,
    RECORD_ANCHOR,       /* the function is an anchor */
    RECORD_ANCHOR_SCOPE, /* so is the source function around line `value`, maybe inlined here */
    RECORD_LINK,         /* the awaiter is the pointer at frame + `operand`, plus `value` */
    RECORD_LINK_THROUGH, /* a further step: the pointer at that + `operand`, plus `value` */
    RECORD_LINK_NONE,    /* nothing ever awaits this coroutine */
    RECORD_INDEX,        /* the suspend index is the `operand` bytes at frame + `value` */
    RECORD_RESUME_POINT, /* with index `value`, the coroutine waits just before this address */
    RECORD_HAND_OVER,    /* the next call only hands over */
    RECORD_KIND_LIMIT
};

struct record {
    uint64_t address; /* of the directive; in an object, the offset in `section` */
    uint32_t section; /* in an object, the index of the code's section; else 0 */
    uint32_t order;   /* its place among the file's records */
    enum record_kind kind;
    int32_t operand; /* a register is a DWARF number */
    int32_t value;
};

struct records {
    VECTOR(struct record) list; /* sorted by section, address and order */
    size_t skipped;             /* of a later version or kind */
};

/* Fails if the records are damaged. Free `list` in either case. */
bool records_read(const struct image *image, struct records *records, struct problem *problem);

/* The directive that makes this record, such as ".cfi_coroutine_frame 3, -8". To be freed. */
char *record_text(const struct record *record);

#endif
