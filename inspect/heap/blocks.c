/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "inspect/heap/blocks.h"

void heap_classify(struct program *program, block_queries *queries)
{
    if (queries->count == 0)
        return;
    VECTOR_SORT_BY_KEY(queries);
    classify_jemalloc(program, queries);
    classify_tcmalloc(program, queries);
    classify_glibc(program, queries);
}
