/* SPDX-License-Identifier: MIT */
/* The words of the stack that a run of ordinary frames depends on. replay.c compares them. */
#ifndef NATIVE_RECORDING_H
#define NATIVE_RECORDING_H

#include "libsframe-coro/memory/seqlock.h"
#include "libsframe-coro/native/plain.h"

enum {
    RECORDED_WORDS = 96
};

/* In place of an offset: the value is still in its register. */
#define NOT_ON_STACK UINT32_MAX

/* Where some steps lead. Every offset in a recording counts from its first stack pointer. */
struct recorded_run {
    uint32_t sp;
    uint32_t fp; /* where that is stored */
    uint8_t step_count;
};

/* A running coroutine that the run stops at, if every frame beyond it is ordinary. */
struct recorded_coroutine {
    uint64_t resume; /* 0 if there is none */
    /* Its frame is `addend` more than this word, or than a register of the first frame. */
    uint32_t slot;
    int32_t addend;
    uint8_t saved_index; /* HOST_SAVED_COUNT for the frame pointer */
    uint8_t all_steps;   /* to the outermost frame */
};

struct recording {
    _Alignas(64) seqlock lock;
    struct plain_frame first; /* its fp is 0 unless the walk depends on it */
    struct recorded_run run;
    uint8_t outcome;     /* enum run_end, at the frame after the run */
    bool has_conditions; /* beyond the return addresses: frame pointers, or an unloadable module */
    bool has_saved;
    uint8_t fp_count;
    struct recorded_coroutine coroutine;
    /* The frames may be in one module that can be unloaded. */
    bool has_unloadable;
    uint8_t steps_to_unloadable;
    uint64_t unloadable_label_offset; /* of its view */
    struct saved_registers saved;     /* after the run; `stored` are those that it saved */
    /* Return addresses fill the arrays from the front, and frame pointers from the back. */
    uint32_t offsets[RECORDED_WORDS];
    uint64_t values[RECORDED_WORDS];
};

/* Records at most `room` steps, unless another thread is at it. `last` is as for plain_step. */
void sfc_record(struct recording *recording, struct plain_frame from, uint64_t last, size_t room);

#endif
