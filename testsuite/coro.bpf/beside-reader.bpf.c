/* SPDX-License-Identifier: MIT */
/* Walks from the registers that beside-reader.c gives, in its own process. */
#include <sframe-coro-walker.bpf.h>

char LICENSE[] SEC("license") = "Dual MIT/GPL";

struct exchange {
    struct sframe_coro_bpf_registers registers;
    struct sframe_coro_bpf_trace trace;
};

struct {
    __uint(type, BPF_MAP_TYPE_ARRAY);
    __uint(map_flags, BPF_F_MMAPABLE);
    __uint(max_entries, 1);
    __type(key, __u32);
    __type(value, struct exchange);
} exchanges SEC(".maps");

SEC("raw_tp") int walk(void *context)
{
    __u32 first = 0;
    struct exchange *exchange = bpf_map_lookup_elem(&exchanges, &first);

    return exchange ? sframe_coro_bpf_walk_from(&exchange->trace, 0, &exchange->registers) : 0;
}
