/* SPDX-License-Identifier: GPL-3.0-or-later */
/* A copy of chosen parts of a program's memory, and the log of reads by which they are chosen. */
#ifndef INSPECT_EXCERPT_H
#define INSPECT_EXCERPT_H

#include <stdbool.h>

#include "inspect/address-range.h"

enum {
    RECENT_PAGES = 1024
};

/* A zeroed log is empty. Reads in one page mostly share one range. */
struct read_log {
    range_list ranges;
    size_t recent[RECENT_PAGES]; /* by page, a position in `ranges` */
};

void read_log_add(struct read_log *log, uint64_t address, size_t size);

struct excerpt_span {
    struct address_range range;
    size_t offset; /* in the excerpt's bytes */
    size_t copied; /* less than the range, if the rest was unreadable */
    uint32_t hash; /* of its bytes at the last excerpt_note_changes */
    bool is_current;
    bool is_changing;
};

/* A zeroed excerpt is empty. */
struct excerpt {
    VECTOR(struct excerpt_span) spans; /* by address, and aligned to a word */
    uint8_t *bytes;
    size_t size;
    size_t last_used; /* a position in `spans` */
};

/* Makes room for these ranges in place of the former ones, and copies nothing. It sorts them. */
void excerpt_plan(struct excerpt *excerpt, range_list *ranges);
void excerpt_free(struct excerpt *excerpt);

/* Marks every span as due to be copied again. */
void excerpt_outdate(struct excerpt *excerpt);

/* Marks as changing just those spans whose bytes differ from what they were at the last call. */
void excerpt_note_changes(struct excerpt *excerpt);

/* The copy of these bytes, or NULL unless it has them all. */
const uint8_t *excerpt_bytes_at(struct excerpt *excerpt, uint64_t address, size_t size);

#endif
