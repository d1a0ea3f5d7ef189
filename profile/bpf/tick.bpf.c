/* SPDX-License-Identifier: MIT */
/* Runs in the kernel at each tick of a perf clock, and sends the recorder the thread's stack. */
#include "bpf/walker/walker.h"
#include "profile/bpf/message.h"
#include "profile/share.h"

/* The kernel lets only a program under the GPL read memory. */
char LICENSE[] SEC("license") = "Dual MIT/GPL";

const volatile uint64_t period_ns = 1;
const volatile uint32_t walk_flags = 0;
const volatile bool has_kernel_frames = false;

uint64_t lost_samples = 0;

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct qstr___name {
    const char *name;
};

struct dentry___name {
    struct qstr___name d_name;
};

struct path___name {
    struct dentry___name *dentry;
};

struct file___name {
    struct path___name f_path;
};

struct mm_struct___name {
    struct file___name *exe_file;
};

struct task_struct___name {
    struct mm_struct___name *mm;
};

#pragma clang attribute pop

struct processor {
    uint64_t last_cost_ns;
    uint32_t ticks;  /* since the last sample */
    uint32_t stride; /* the ticks that the next one is to stand for */
    struct message message;
};

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, uint32_t);
    __type(value, struct processor);
} processors SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
} messages SEC(".maps");

/* A thread of the kernel has no executable. */
static void name_program(struct message *message)
{
    const struct task_struct___name *task = (const void *)bpf_get_current_task();
    const char *name = BPF_CORE_READ(task, mm, exe_file, f_path.dentry, d_name.name);

    if (bpf_probe_read_kernel_str(message->program, sizeof message->program, name) <= 0)
        bpf_get_current_comm(message->program, sizeof message->program);
}

/* The recorder looks by itself now and then, which costs less than waking it. */
static uint64_t wakeup_for(const struct message *message)
{
    bool is_urgent =
        message->trace.lacks_tables || bpf_ringbuf_query(&messages, BPF_RB_AVAIL_DATA) >
                                           bpf_ringbuf_query(&messages, BPF_RB_RING_SIZE) / 4;

    return is_urgent ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP;
}

static void send_sample(void *context, struct message *message)
{
    uint64_t depth = (uint32_t)sframe_coro_bpf_walk(&message->trace, walk_flags);
    int64_t kernel_size = 0;

    barrier_var(depth);
    if (depth > SFRAME_CORO_BPF_DEPTH_MAX)
        return;

    uint64_t size = offsetof(struct message, trace) + SFRAME_CORO_BPF_TRACE_SIZE(depth);

    if (has_kernel_frames)
        kernel_size =
            bpf_get_stack(context, (char *)message + size, sizeof message->room_for_kernel, 0);
    barrier_var(kernel_size);
    if (kernel_size < 0)
        kernel_size = 0;
    message->kernel_depth = (uint64_t)kernel_size / sizeof *message->room_for_kernel;
    name_program(message);
    if (bpf_ringbuf_output(&messages, message, size + kernel_size, wakeup_for(message)) != 0)
        __sync_fetch_and_add(&lost_samples, 1);
}

SEC("perf_event") int on_tick(void *context)
{
    struct processor *processor = sfc_element(&processors, 0);
    bool is_idle = bpf_get_current_pid_tgid() == 0;

    /* Which tick is taken is settled beforehand, so each is as likely to stand for the rest. */
    if (!processor || is_idle || ++processor->ticks < processor->stride)
        return 0;

    uint64_t started_ns = bpf_ktime_get_ns();

    processor->message.periods = processor->ticks;
    processor->ticks = 0;
    send_sample(context, &processor->message);

    uint64_t cost_ns = bpf_ktime_get_ns() - started_ns;

    processor->stride = walk_interval_ns(&processor->last_cost_ns, cost_ns) / period_ns + 1;
    return 0;
}
