/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One sample, whichever sampler took it. It holds no pointer. */
#ifndef PROFILE_SAMPLE_H
#define PROFILE_SAMPLE_H

#include <sframe-coro.h>
#include <stdint.h>

enum {
    SAMPLE_DEPTH_MAX = 1000,
    SAMPLE_PROGRAM_MAX = 48,
    SAMPLE_NO_MODULE = 0,
    SAMPLE_MODULE_BITS = 13,
    SAMPLE_ADDRESS_BITS = 48,
};

enum tick_source {
    TICKS_TASK_CLOCK,
    TICKS_CPU_TIMER,
    TICKS_PTRACE,
    TICKS_BPF,
    TICK_SOURCE_COUNT,
};

/* Beside enum sframe_coro_end: the kernel did not yet have the tables of one of its files. */
enum {
    SAMPLE_END_NOT_LOADED = UINT8_MAX
};

struct sample_frame {
    uint64_t address : SAMPLE_ADDRESS_BITS; /* as linked; inside the call or the co_await */
    uint64_t module : SAMPLE_MODULE_BITS;
    uint64_t is_awaiter : 1;
    uint64_t is_suspended : 1; /* an awaiter that is a coroutine, and so is in no call */
    uint64_t has_no_line : 1;  /* only the function is known */
};

struct sample {
    int32_t pid;
    int32_t tid;
    uint32_t periods; /* the time that it stands for */
    uint16_t depth;
    uint16_t task_depth;   /* the frames as far as the outermost coroutine or awaiter, or 0 */
    uint8_t source;        /* an enum tick_source */
    uint8_t trace_end;     /* an enum sframe_coro_end */
    uint8_t splice_end;    /* likewise */
    uint8_t follows_pause; /* the sampler had let ticks go by, to keep to its share */
    char program[SAMPLE_PROGRAM_MAX];
    struct sample_frame frames[SAMPLE_DEPTH_MAX]; /* innermost first */
};

/* Gives the module that holds a run-time address, and the address as it was linked. */
typedef struct sample_frame frame_locator(void *data, uint64_t address);

struct sample_frame sample_frame_of(const struct sframe_coro_frame *walked, frame_locator *locate,
                                    void *data);

/* Fills in the frames, their depths and why they ended. As signal-safe as `locate` is. */
void sample_walk(struct sample *sample, struct sframe_coro_cursor *cursor, frame_locator *locate,
                 void *data);

#endif
