/* SPDX-License-Identifier: MIT */
/* The kernel's half of a profiler: it sends a stack with awaiters at each tick. */
#include <sframe-coro-walker.bpf.h>

char LICENSE[] SEC("license") = "Dual MIT/GPL";

struct {
    __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct sframe_coro_bpf_trace);
} scratch SEC(".maps");

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 1 << 22);
} traces SEC(".maps");

SEC("perf_event") int on_tick(void *context)
{
    __u32 first = 0;
    struct sframe_coro_bpf_trace *trace = bpf_map_lookup_elem(&scratch, &first);
    __u64 depth = (__u32)sframe_coro_bpf_walk(trace, 0);

    barrier_var(depth); /* so that the verifier sees the bound on the very value that is used */
    if (trace && depth <= SFRAME_CORO_BPF_DEPTH_MAX)
        bpf_ringbuf_output(&traces, trace, SFRAME_CORO_BPF_TRACE_SIZE(depth), 0);
    return 0;
}
