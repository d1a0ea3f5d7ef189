/* SPDX-License-Identifier: MIT */
/* The members of the kernel's types that the walker reads. libbpf finds where they really are. */
#ifndef BPF_WALKER_KERNEL_H
#define BPF_WALKER_KERNEL_H

#include "bpf/walker/prelude.h"

enum {
    SFC_PAGE_SIZE = 4096,
    SFC_VM_EXEC = 4,
    SFC_PF_KTHREAD = 0x200000,
    SFC_USER_CS = 0x33, /* the code segment of a 64-bit program */
};

enum maple_type___sfc {
    maple_leaf_64___sfc,
    maple_range_64___sfc,
    maple_arange_64___sfc,
};

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct maple_range_64___sfc {
    void *slot[1];
};

struct maple_arange_64___sfc {
    void *slot[1];
};

struct maple_tree___sfc {
    void *ma_root;
};

struct super_block___sfc {
    __u32 s_dev;
};

struct inode___sfc {
    struct super_block___sfc *i_sb;
    __u64 i_ino;
    __s64 i_size;
    __s64 i_mtime_sec;
    __u32 i_mtime_nsec;
};

struct timespec64___sfc {
    __s64 tv_sec;
    long tv_nsec;
};

struct inode___sfc_before_6_11 {
    struct timespec64___sfc __i_mtime;
};

struct inode___sfc_before_6_7 {
    struct timespec64___sfc i_mtime;
};

struct file___sfc {
    struct inode___sfc *f_inode;
};

struct mm_struct___sfc {
    struct maple_tree___sfc mm_mt;
    unsigned long start_stack;
    struct {
        void *vdso;
    } context;
};

struct vm_area_struct___sfc {
    unsigned long vm_start;
    unsigned long vm_end;
    struct mm_struct___sfc *vm_mm;
    unsigned long vm_flags;
    unsigned long vm_pgoff;
    struct file___sfc *vm_file;
};

struct upid___sfc {
    int nr;
    struct pid_namespace *ns;
};

struct pid___sfc {
    unsigned level;
    struct upid___sfc numbers[1];
};

struct thread_struct___sfc {
    unsigned long fsbase;
};

struct task_struct___sfc {
    unsigned flags;
    unsigned in_execve : 1;
    struct mm_struct___sfc *mm;
    struct task_struct___sfc *group_leader;
    struct pid___sfc *thread_pid;
    struct thread_struct___sfc thread;
};

#pragma clang attribute pop

/* struct pt_regs, whose layout is fixed by ptrace. */
struct sfc_saved_by_kernel {
    __u64 r15, r14, r13, r12, bp, bx, r11, r10, r9, r8, ax, cx, dx, si, di, orig_ax, ip;
    __u16 cs;
    __u64 flags, sp;
};

SFC_INLINE struct task_struct___sfc *sfc_task(void)
{
    return (void *)bpf_get_current_task_btf();
}

SFC_INLINE const struct upid___sfc *sfc_id_at_level(const struct pid___sfc *pid, __u32 level)
{
    return (const void *)((const char *)pid + bpf_core_field_offset(struct pid___sfc, numbers) +
                          level * bpf_core_type_size(struct upid___sfc));
}

#endif
