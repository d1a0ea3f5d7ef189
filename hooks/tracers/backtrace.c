/* SPDX-License-Identifier: MIT */
/* For backtrace and unw_backtrace, which fill an array. */
#include "hooks/stand-in.h"

_Static_assert(sizeof(void *) == sizeof(uint64_t), "the reader can fill an array of pointers");

CALLED_BY_STAND_IN int sframe_coro_hook_backtrace(void **pcs, int max, bool can_decline)
{
    struct sframe_coro_cursor cursor;
    uint64_t own[OWN_FRAMES];

    sframe_coro_start(&cursor, NULL);
    sframe_coro_collect(&cursor, own, NULL, OWN_FRAMES);

    int count = sframe_coro_collect(&cursor, (uint64_t *)pcs, NULL, max);

    return can_decline && sframe_coro_splice_end(&cursor) == SFRAME_CORO_END_NONE ? 0 : count;
}
