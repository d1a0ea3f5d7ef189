/* SPDX-License-Identifier: MIT */
/*
 * Stack traces that show who awaits a running C++ coroutine.
 *
 * Unless its comment says otherwise, a function here needs no set-up, is async-signal-safe, takes
 * no lock, allocates nothing and keeps errno. Zero a struct that has a `size`, then set that to
 * its sizeof: later versions add members at the end, and values to the enumerations.
 */
#ifndef SFRAME_CORO_H
#define SFRAME_CORO_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Binding a symbol at its first call takes more of a signal stack than a whole trace does. */
#if defined __GNUC__ && !defined __clang__
#define SFRAME_CORO_API __attribute__((visibility("default"), noplt))
#else
#define SFRAME_CORO_API __attribute__((visibility("default")))
#endif

#ifdef __cplusplus
extern "C" {
#endif

/*
 * Like backtrace(3), with the awaiters of each running coroutine directly after it. Stores at most
 * `max` entries and returns how many. pcs[0] is in the caller. For every entry, pc - 1 has the line
 * of the call or co_await, except that a frame which a signal interrupted gives its exact PC.
 */
SFRAME_CORO_API int sframe_coro_backtrace(void **pcs, int max);

/* Ways to find a frame's caller, as bits, in the order in which they are tried for every frame. */
enum sframe_coro_method {
    SFRAME_CORO_METHOD_SFRAME = 1,
    SFRAME_CORO_METHOD_JIT = 2,
    SFRAME_CORO_METHOD_EH_FRAME = 4,
    SFRAME_CORO_METHOD_FRAME_POINTER = 8,
    SFRAME_CORO_METHOD_FRAME_POINTER_32 = 16
};

/* Why a trace or a splice ended. sframe_coro_end_is_loss tells whether frames are missing. */
enum sframe_coro_end {
    SFRAME_CORO_END_NONE,           /* it has not */
    SFRAME_CORO_END_COMPLETE,       /* the outermost frame, or a task that nothing awaits */
    SFRAME_CORO_END_JOINED,         /* the next awaiter is a native frame of this trace */
    SFRAME_CORO_END_LIMIT,          /* the caller's array is full */
    SFRAME_CORO_END_BAD_ARGUMENT,   /* the cursor was not started */
    SFRAME_CORO_END_UNREADABLE,     /* memory is gone, or every safe way to read it is refused */
    SFRAME_CORO_END_NO_RULE,        /* no allowed method finds the caller */
    SFRAME_CORO_END_BAD_STACK,      /* the rule leads to something that cannot be a caller */
    SFRAME_CORO_END_BAD_TABLE,      /* a table is damaged, or newer than this library */
    SFRAME_CORO_END_NO_FRAME,       /* the coroutine's frame is not known at this PC */
    SFRAME_CORO_END_NO_LINK,        /* the table has no way from this coroutine to its awaiter */
    SFRAME_CORO_END_UNKNOWN_TARGET, /* a link leads to something that no table describes */
    SFRAME_CORO_END_FINISHED,       /* a link leads to a coroutine that has finished */
    SFRAME_CORO_END_CYCLE,          /* a link leads back into the chain */
    SFRAME_CORO_END_STALE_LINK      /* the coroutine has suspended, and may have moved on since */
};

enum sframe_coro_kind {
    SFRAME_CORO_KIND_NATIVE,    /* an ordinary function */
    SFRAME_CORO_KIND_COROUTINE, /* a coroutine that is on the native stack */
    SFRAME_CORO_KIND_AWAITER    /* spliced in: it waits for the frame before it */
};

enum sframe_coro_mark {
    SFRAME_CORO_MARK_AWAITER = 1,  /* the kind is SFRAME_CORO_KIND_AWAITER */
    SFRAME_CORO_MARK_ANCHOR = 2,   /* it resumed this chain, as an event loop does */
    SFRAME_CORO_MARK_EXACT_PC = 4, /* look up pc itself, not pc - 1 */
    SFRAME_CORO_MARK_NO_LINE = 8   /* pc - 1 is in the right function, but not at the co_await */
};

/*
 * To symbolize a frame, look up pc - 1 unless it is marked SFRAME_CORO_MARK_EXACT_PC. An awaiter
 * whose `coroutine` is not 0 is suspended, and so in no call: if the debug information has calls
 * inlined at that address, drop them, and keep the outermost function with its own line.
 */
struct sframe_coro_frame {
    size_t size;
    uint64_t pc;
    uint64_t sp;                /* 0 for an awaiter */
    uint64_t coroutine;         /* its coroutine_handle's address(), or 0 if none is known */
    uint32_t kind;              /* enum sframe_coro_kind */
    uint32_t marks;             /* enum sframe_coro_mark */
    uint32_t method;            /* the one that unwinds this frame, or 0 */
    uint32_t methods_available; /* all that have a rule for this PC */
    uint32_t splice_end;        /* enum sframe_coro_end: why no awaiter follows, if one could */
    uint32_t reserved;
};

/* A native frame to start from. The stack pointer must be known. */
struct sframe_coro_registers {
    size_t size;
    uint64_t pc;
    uint32_t marks;     /* SFRAME_CORO_MARK_EXACT_PC, unless pc is a return address */
    uint32_t known;     /* bit n says that value[n] is set */
    uint64_t value[32]; /* by DWARF register number */
};

/* An ELF file that is loaded in a target. */
struct sframe_coro_module {
    size_t size;
    uint64_t start; /* of the addresses that it occupies */
    uint64_t end;
    uint64_t bias;    /* run-time address less link-time address */
    const void *file; /* all of it, as on disk, aligned to 8; null if it is missing */
    size_t file_size;
};

/* A thread of another process or of a core file. Callbacks get `data` and return success. */
struct sframe_coro_target {
    size_t size;
    void *data;
    uint32_t machine; /* EM_X86_64, EM_AARCH64 or EM_386, whatever the host is */
    uint32_t reserved;
    uint64_t signature_mask; /* the bits that pointer authentication uses; 0 for the top 16 */
    /* Reads are of a few bytes each, so keep the pages where reading is slow. */
    bool (*read)(void *data, uint64_t address, void *buffer, size_t size);
    /* Fills in the module that holds `address`. Its file must stay mapped during the walk. */
    bool (*find_module)(void *data, uint64_t address, struct sframe_coro_module *module);
    /* These two may be null. Only anchors that find their task through them need them. */
    bool (*thread_pointer)(void *data, uint64_t *pointer);
    bool (*thread_specific)(void *data, uint32_t pthread_key, uint64_t *value);
    /*
     * May be null. Gives the first run of whole pages of writable memory at or above `address`,
     * which is searched for the frame of a coroutine that has failed an assertion or the like.
     */
    bool (*next_writable)(void *data, uint64_t address, uint64_t *start, uint64_t *end);
};

enum sframe_coro_flag {
    /* Give the native stack as it is, with no frame added or hidden. */
    SFRAME_CORO_NO_SPLICE = 1,
    /* Follow links with plain loads, which fault if one dangles. For a task that traces itself. */
    SFRAME_CORO_TRUST_LINKS = 2
};

/* Wherever options are taken, null means all zero. */
struct sframe_coro_options {
    size_t size;
    uint32_t flags;                          /* enum sframe_coro_flag */
    uint32_t methods;                        /* those allowed; 0 for all */
    const struct sframe_coro_target *target; /* null for this thread; must outlive the walk */
};

/*
 * The state of one walk. It holds no resource, so there is nothing to release. It may be
 * copied. One that is all zero has no frames.
 */
struct sframe_coro_cursor {
    uint64_t opaque[192];
};

/*
 * Each start function returns false if its arguments make no sense; the cursor then has no frames.
 * This one starts at its caller, which must not return during the walk. It takes no target.
 */
SFRAME_CORO_API bool sframe_coro_start(struct sframe_coro_cursor *cursor,
                                       const struct sframe_coro_options *options);

/* Starts at the ucontext_t that a signal handler on this thread was given. It takes no target. */
SFRAME_CORO_API bool sframe_coro_start_context(struct sframe_coro_cursor *cursor,
                                               const struct sframe_coro_options *options,
                                               const void *ucontext);

/* Starts at any native frame. Without the callee-saved registers, splices may not start. */
SFRAME_CORO_API bool sframe_coro_start_registers(struct sframe_coro_cursor *cursor,
                                                 const struct sframe_coro_options *options,
                                                 const struct sframe_coro_registers *registers);

/*
 * Starts at a suspended coroutine, given its handle's address(). The frames are that coroutine at
 * its co_await, then its awaiters. There are none if no table describes it, or it has finished.
 */
SFRAME_CORO_API bool sframe_coro_start_task(struct sframe_coro_cursor *cursor,
                                            const struct sframe_coro_options *options,
                                            uint64_t coroutine);

/* Starts a walk whose native frames come from your own unwinder, through sframe_coro_splice. */
SFRAME_CORO_API bool sframe_coro_start_splice(struct sframe_coro_cursor *cursor,
                                              const struct sframe_coro_options *options);

/*
 * Takes the next native frame, innermost first. The cursor then yields what stands in its place:
 * the frame itself, the frame with awaiters, or nothing if it only hands over. Returns false if
 * the arguments make no sense.
 */
SFRAME_CORO_API bool sframe_coro_splice(struct sframe_coro_cursor *cursor,
                                        const struct sframe_coro_registers *registers);

/* Fills in the next frame, innermost first. Returns false when there is none. */
SFRAME_CORO_API bool sframe_coro_next(struct sframe_coro_cursor *cursor,
                                      struct sframe_coro_frame *frame);

/*
 * Takes up to `max` frames at once, as fast as sframe_coro_backtrace, and returns how many.
 * `marks` may be null; otherwise it gets each frame's enum sframe_coro_mark bits.
 */
SFRAME_CORO_API int sframe_coro_collect(struct sframe_coro_cursor *cursor, uint64_t *pcs,
                                        uint8_t *marks, int max);

/* Why the cursor gave no more frames. After SFRAME_CORO_END_LIMIT it can go on. */
SFRAME_CORO_API enum sframe_coro_end sframe_coro_trace_end(const struct sframe_coro_cursor *cursor);

/* Why the first splice that lost awaiters ended; failing that, why the last one did. */
SFRAME_CORO_API enum sframe_coro_end
sframe_coro_splice_end(const struct sframe_coro_cursor *cursor);

/* Whether frames are missing after a trace or a splice that ended for this reason. */
SFRAME_CORO_API bool sframe_coro_end_is_loss(uint32_t end);

/* Stable names, such as "no-link", "eh-frame" and "awaiter". Any other value is "unknown". */
SFRAME_CORO_API const char *sframe_coro_end_name(uint32_t end);
SFRAME_CORO_API const char *sframe_coro_method_name(uint32_t method);
SFRAME_CORO_API const char *sframe_coro_kind_name(uint32_t kind);

/* How this process reads its own memory where that may be gone. */
enum sframe_coro_reading {
    SFRAME_CORO_READ_AUTO,       /* process_vm_writev, process_vm_readv or a pipe, as allowed */
    SFRAME_CORO_READ_PROCESS_VM, /* process_vm_readv alone */
    SFRAME_CORO_READ_PIPE,       /* a pipe alone */
    /*
     * Plain loads, with a handler for SIGSEGV and SIGBUS that recovers from them and passes every
     * other signal on. As AUTO wherever a fault would not reach that handler, under a sanitizer,
     * and in sframe_coro_next. The handler is installed once, and stays: install yours first.
     */
    SFRAME_CORO_READ_GUARDED
};

/*
 * Chooses the way for all threads, as is needed ahead of a seccomp filter that kills. It overrides
 * SFRAME_CORO_READ=auto|process-vm|pipe|guarded in the environment. False for an unknown way.
 */
SFRAME_CORO_API bool sframe_coro_set_reading(enum sframe_coro_reading reading);

/*
 * Describes generated code by an SFrame section, whose function addresses are worked out as if it
 * lay at `sframe_address`. The section is copied. Returns 0, EINVAL, ENOMEM, or EEXIST if the code
 * overlaps a registered range. Safe against running traces, but not async-signal-safe.
 */
SFRAME_CORO_API int sframe_coro_register_code(const void *code, size_t code_size,
                                              const void *sframe, size_t sframe_size,
                                              uint64_t sframe_address);

/* Forgets the range that starts at `code`. Returns 0 or ENOENT. Not async-signal-safe. */
SFRAME_CORO_API int sframe_coro_unregister_code(const void *code);

#ifdef __cplusplus
}
#endif

#endif
