/* SPDX-License-Identifier: MIT */
/*
 * Room for the two structures that would take a trace past its 2 KiB of stack. Nobody waits for
 * it: with every area in use, the caller uses its stack after all.
 */
#ifndef MEMORY_SCRATCH_H
#define MEMORY_SCRATCH_H

enum {
    SCRATCH_SIZE = 1144
};

/* SCRATCH_SIZE bytes, aligned for anything; or NULL. */
void *sfc_scratch_take(void);
void sfc_scratch_return(void *area);

#endif
