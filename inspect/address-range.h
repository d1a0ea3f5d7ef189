/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Stretches of a program's memory. */
#ifndef INSPECT_ADDRESS_RANGE_H
#define INSPECT_ADDRESS_RANGE_H

#include "support/vector.h"

enum {
    /* The unit of caching, and the smallest page of any target. */
    PAGE_BYTES = 4096
};

struct address_range {
    uint64_t start;
    uint64_t end;
};

typedef VECTOR(struct address_range) range_list;

#endif
