/* SPDX-License-Identifier: MIT */
/*
 * Stack traces with awaiters, taken in the kernel by a BPF program. It needs x86-64, and Linux 6.1
 * or later with BTF.
 *
 * This header is for both sides. The BPF object must also hold <sframe-coro-walker.bpf.h> once,
 * and the program that loads it links libsframe-coro-bpf.a, which gives the walker its tables.
 */
#ifndef SFRAME_CORO_BPF_H
#define SFRAME_CORO_BPF_H

#ifndef __VMLINUX_H__
#include <linux/types.h>
#endif

enum {
    SFRAME_CORO_BPF_DEPTH_MAX = 1000,
    SFRAME_CORO_BPF_REGISTERS = 16,
    /* Files are numbered from 1 up to this. */
    SFRAME_CORO_BPF_FILES_MAX = 8000,
    SFRAME_CORO_BPF_NO_FILE = 0,
    SFRAME_CORO_BPF_NOT_LOADED = 0xffff, /* sframe_coro_bpf_complete may still find its number */
    /* Beside enum sframe_coro_mark: an awaiter that is a coroutine, and so is in no call. */
    SFRAME_CORO_BPF_MARK_SUSPENDED = 128,
};

struct sframe_coro_bpf_frame {
    __u64 pc;
    __u32 offset; /* of `pc`, from the lowest address of its file */
    __u16 file;
    __u8 kind;  /* enum sframe_coro_kind */
    __u8 marks; /* enum sframe_coro_mark */
};

/* What tells one file from another, in every mount namespace. */
struct sframe_coro_bpf_identity {
    __u64 inode;
    __u64 size;
    __u64 modified_seconds;
    __u32 modified_nanoseconds;
    __u32 device;
};

/* Only the first SFRAME_CORO_BPF_TRACE_SIZE(depth) bytes need be sent. */
struct sframe_coro_bpf_trace {
    /* In the loader's PID namespace; 0 for a thread outside it. */
    __u32 pid;
    __u32 tid;
    __u32 depth;
    __u8 trace_end; /* enum sframe_coro_end */
    __u8 splice_end;
    __u8 lacks_tables; /* it met a file that is not loaded yet, which is `lacking` */
    __u8 reserved;
    struct sframe_coro_bpf_identity lacking;
    struct sframe_coro_bpf_frame frames[SFRAME_CORO_BPF_DEPTH_MAX]; /* innermost first */
};

#define SFRAME_CORO_BPF_TRACE_SIZE(depth)                                                          \
    (__builtin_offsetof(struct sframe_coro_bpf_trace, frames) +                                    \
     (depth) * sizeof(struct sframe_coro_bpf_frame))

#ifdef __bpf__

struct sframe_coro_bpf_registers {
    __u64 pc;
    __u64 value[SFRAME_CORO_BPF_REGISTERS]; /* by DWARF register number */
};

/*
 * Traces the user stack of the current thread, from where it entered the kernel. `trace` is too
 * large for the stack, so keep it in a per-CPU array. `flags` is 0 or SFRAME_CORO_NO_SPLICE.
 * Returns the depth, which is 0 for a thread with no user stack.
 *
 * The walker has one work area for each CPU. Call it only from a program that is not preempted,
 * such as one on a perf event or a tracepoint.
 */
int sframe_coro_bpf_walk(struct sframe_coro_bpf_trace *trace, __u32 flags);

/* The same, from an instruction at which the current thread was interrupted earlier. */
int sframe_coro_bpf_walk_from(struct sframe_coro_bpf_trace *trace, __u32 flags,
                              const struct sframe_coro_bpf_registers *registers);

#else

#include <sframe-coro.h>

#ifdef __cplusplus
extern "C" {
#endif

struct bpf_object;

/* The loader. One thread may use it at a time. */
struct sframe_coro_bpf;

/* A file that holds code. It lasts as long as the loader. */
struct sframe_coro_bpf_file {
    const char *path;        /* as the first process that was seen with it knew it, or "[vdso]" */
    uint64_t lowest_address; /* as linked. Add a frame's offset to get its PC as linked */
    const uint8_t *build_id;
    size_t build_id_size;
    bool is_left_out; /* set once its tables are found not to fit; traces end in it */
};

/*
 * Told of each file as it gets its number. The descriptor, which is -1 for the vDSO, is open
 * during the call only. Files with one build ID are one file.
 */
typedef void sframe_coro_bpf_listener(void *data, unsigned number, int process, int descriptor,
                                      const struct sframe_coro_bpf_file *file);

/* Optional, before the object is loaded: sets the memory for tables, otherwise 64 MiB. */
int sframe_coro_bpf_reserve(struct bpf_object *object, size_t bytes);

/*
 * After the object is loaded. `listener` may be null. Returns null and sets errno on failure: to
 * EOPNOTSUPP if the walker cannot read this kernel's lists of mappings.
 */
struct sframe_coro_bpf *sframe_coro_bpf_new(struct bpf_object *object,
                                            sframe_coro_bpf_listener *listener, void *data);
void sframe_coro_bpf_free(struct sframe_coro_bpf *loader);

/*
 * Pass every trace to this. If it lacks tables, they are loaded for later traces, and its last
 * frame gets its file. The loader starts a thread for a large file, so that this returns quickly.
 */
void sframe_coro_bpf_complete(struct sframe_coro_bpf *loader, struct sframe_coro_bpf_trace *trace);

/* These two load tables ahead, so that the first traces are whole too. They return 0 or -errno. */
int sframe_coro_bpf_load_process(struct sframe_coro_bpf *loader, int process);
int sframe_coro_bpf_load_file(struct sframe_coro_bpf *loader, const char *path);

/* Null for a number that no file has. */
const struct sframe_coro_bpf_file *sframe_coro_bpf_file(const struct sframe_coro_bpf *loader,
                                                        unsigned number);

#ifdef __cplusplus
}
#endif

#endif

#endif
