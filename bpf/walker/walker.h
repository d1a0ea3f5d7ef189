/* SPDX-License-Identifier: MIT */
/* The functions of <sframe-coro-bpf.h>. */
#ifndef BPF_WALKER_WALKER_H
#define BPF_WALKER_WALKER_H

#include "bpf/walker/native.h"
#include "bpf/walker/splice.h"

/* A task's ID in the loader's PID namespace, or 0. */
SFC_INLINE uint32_t sfc_id_of(const struct task_struct___sfc *task, const struct sfc_probe *loader)
{
    const struct pid___sfc *pid = BPF_CORE_READ(task, thread_pid);
    const struct upid___sfc *id = sfc_id_at_level(pid, loader->pid_level);

    if (BPF_CORE_READ(pid, level) < loader->pid_level ||
        (uint64_t)BPF_CORE_READ(id, ns) != loader->pid_namespace)
        return 0;
    return BPF_CORE_READ(id, nr);
}

SFC_GLOBAL int sfc_begin(struct sfc_walk *walk, struct sframe_coro_bpf_trace *trace, uint32_t flags)
{
    const struct sfc_probe *loader = sfc_element(&sfc_probes, 0);
    const struct task_struct___sfc *task = sfc_task();

    if (!walk || !trace || !loader)
        return 0;
    __builtin_memset(trace, 0, SFRAME_CORO_BPF_TRACE_SIZE(0));
    trace->tid = sfc_id_of(task, loader);
    trace->pid = sfc_id_of(BPF_CORE_READ(task, group_leader), loader);

    __builtin_memset(walk, 0, offsetof(struct sfc_walk, chain));
    walk->modules[0].file.size = 0;
    walk->known = SFC_ALL_REGISTERS;
    walk->is_exact = true;
    walk->splices = !(flags & SFRAME_CORO_NO_SPLICE);
    return 0;
}

/* Sets the registers, or says why the thread has none to walk from. */
SFC_GLOBAL int sfc_load_registers(struct sfc_walk *walk)
{
    struct task_struct___sfc *task = sfc_task();

    if (!walk || !task->mm || (task->flags & SFC_PF_KTHREAD) ||
        BPF_CORE_READ_BITFIELD_PROBED(task, in_execve))
        return SFRAME_CORO_END_COMPLETE;

    const struct sfc_saved_by_kernel *saved = (const void *)walk->node;
    uint64_t *registers = walk->registers;

    /* A worker of io_uring has its process's memory, but no user stack. */
    if (bpf_probe_read_kernel(walk->node, sizeof *saved,
                              (const void *)bpf_task_pt_regs((void *)task)) != 0 ||
        saved->ip == 0)
        return SFRAME_CORO_END_COMPLETE;
    if (saved->cs != SFC_USER_CS)
        return SFRAME_CORO_END_NO_RULE;
    walk->site = saved->ip + 1;
    registers[SFC_RAX] = saved->ax;
    registers[SFC_RDX] = saved->dx;
    registers[SFC_RCX] = saved->cx;
    registers[SFC_RBX] = saved->bx;
    registers[SFC_RSI] = saved->si;
    registers[SFC_RDI] = saved->di;
    registers[SFC_FP] = saved->bp;
    registers[SFC_SP] = saved->sp;
    registers[SFC_R8] = saved->r8;
    registers[SFC_R9] = saved->r9;
    registers[SFC_R10] = saved->r10;
    registers[SFC_R11] = saved->r11;
    registers[SFC_R12] = saved->r12;
    registers[SFC_R13] = saved->r13;
    registers[SFC_R14] = saved->r14;
    registers[SFC_R15] = saved->r15;
    return SFRAME_CORO_END_NONE;
}

SFC_INLINE int sfc_run(struct sfc_walk *walk, struct sframe_coro_bpf_trace *trace)
{
    struct sfc_loop loop = {walk, trace};

    bpf_loop(SFC_NATIVES_MAX + 1, sfc_pass_natives, &loop, 0);
    bpf_loop(SFC_WORK_MAX, sfc_take_next, &loop, 0);
    if (!trace->trace_end)
        trace->trace_end = SFRAME_CORO_END_LIMIT;
    trace->lacks_tables = walk->lacks_tables;
    trace->lacking = walk->lacking;
    return trace->depth;
}

int sframe_coro_bpf_walk(struct sframe_coro_bpf_trace *trace, __u32 flags)
{
    struct sfc_walk *walk = sfc_element(&sfc_walks, 0);

    if (!walk || !trace)
        return 0;
    sfc_begin(walk, trace, flags);
    trace->trace_end = sfc_load_registers(walk);
    return trace->trace_end ? 0 : sfc_run(walk, trace);
}

int sframe_coro_bpf_walk_from(struct sframe_coro_bpf_trace *trace, __u32 flags,
                              const struct sframe_coro_bpf_registers *registers)
{
    struct sfc_walk *walk = sfc_element(&sfc_walks, 0);

    if (!walk || !trace || !registers)
        return 0;
    sfc_begin(walk, trace, flags);
    walk->site = registers->pc + 1;
    __builtin_memcpy(walk->registers, registers->value, sizeof registers->value);
    return sfc_run(walk, trace);
}

#endif
