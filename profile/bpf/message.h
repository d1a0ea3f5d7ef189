/* SPDX-License-Identifier: MIT */
/* What the BPF program sends to the recorder at a tick. */
#ifndef PROFILE_BPF_MESSAGE_H
#define PROFILE_BPF_MESSAGE_H

#include <sframe-coro-bpf.h>

enum {
    MESSAGE_PROGRAM_MAX = 48,
    MESSAGE_KERNEL_DEPTH_MAX = 127,
};

/* The kernel's return addresses follow the last frame that the trace has, and end the message. */
struct message {
    __u32 periods;
    __u32 kernel_depth;
    char program[MESSAGE_PROGRAM_MAX];
    struct sframe_coro_bpf_trace trace;
    __u64 room_for_kernel[MESSAGE_KERNEL_DEPTH_MAX];
};

#endif
