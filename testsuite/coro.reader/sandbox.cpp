// SPDX-License-Identifier: GPL-3.0-or-later
// What a trace asks of the kernel, the C library and the stack.
#include "chains.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/wait.h>

static void filter(uint32_t call, uint32_t action)
{
    sock_filter steps[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1),
        BPF_STMT(BPF_RET | BPF_K, action),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    sock_fprog program = {COUNT_OF(steps), steps};

    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &program) == 0);
}

static void trace_whole_chain()
{
    under_awaiters(3, [] {
        void *pcs[ROOM];

        errno = EDOM;
        sframe_coro_backtrace(pcs, ROOM);
        CHECK_EQUAL(errno, EDOM);
        check_awaiters(trace_here(), 3);
    });
}

static void refusing_filter()
{
    filter(SYS_process_vm_readv, SECCOMP_RET_ERRNO | EPERM);
    trace_whole_chain();
}

static void killing_filter()
{
    if (!getenv("SFRAME_CORO_READ"))
        CHECK(sframe_coro_set_reading(SFRAME_CORO_READ_PIPE));
    filter(SYS_process_vm_readv, SECCOMP_RET_KILL_PROCESS);
    trace_whole_chain();
}

static void every_way_refused()
{
    filter(SYS_process_vm_readv, SECCOMP_RET_ERRNO | ENOSYS);
    filter(SYS_pipe2, SECCOMP_RET_ERRNO | ENOSYS);
    under_awaiters(3, [] { check_awaiters(trace_here(), 0); });
}

// The system calls that the next trace from here takes, counted in a child.
static int count_calls(int traces_before)
{
    int status;
    int stops = 0;
    pid_t child = fork();

    if (child == 0) {
        void *pcs[ROOM];

        ptrace(PTRACE_TRACEME, 0, 0, 0);
        for (volatile int trace = 0; trace <= traces_before; trace = trace + 1) {
            if (trace == traces_before)
                syscall(SYS_kill, getpid(), SIGSTOP);
            sframe_coro_backtrace(pcs, ROOM);
        }
        _exit(0);
    }
    while (waitpid(child, &status, 0) == child && WIFSTOPPED(status)) {
        stops++;
        CHECK(ptrace(PTRACE_SYSCALL, child, 0, 0) == 0);
    }
    // One stop for the signal, one for exiting, and two for each call.
    return (stops - 2) / 2;
}

NOINLINE static void validate_stack()
{
    void *pcs[8192];

    sframe_coro_backtrace(pcs, ROOM);
}

static void no_calls_without_a_coroutine()
{
    validate_stack();
    CHECK_EQUAL(count_calls(0), 0);
}

template <size_t ballast> static void count_calls_for_chain()
{
    validate_stack();
    under_awaiters<ballast>(8, [] {
        // One more each for the running coroutine and for the noop_coroutine at the end.
        CHECK(count_calls(0) <= 8 + 2);
        CHECK_EQUAL(count_calls(1), 1);
    });
}

static void calls_for_small_frames()
{
    count_calls_for_chain<1>();
}

static void calls_for_large_frames()
{
    count_calls_for_chain<5000>();
}

static bool forbids_allocation;

extern "C" void *__libc_malloc(size_t size);
extern "C" void *malloc(size_t size)
{
    if (forbids_allocation)
        abort();
    return __libc_malloc(size);
}

// The very first trace, with every table to be decoded.
static void first_trace_is_frugal()
{
    under_awaiters(3, [] {
        constexpr size_t size = 16384;
        constexpr char paint = 0x5a;
        void *pcs[ROOM];
        volatile char *sp;

#ifdef __x86_64__
        __asm__ volatile("mov %%rsp, %0" : "=r"(sp));
#else
        __asm__ volatile("mov %0, sp" : "=r"(sp));
#endif
        for (size_t depth = 1; depth <= size; depth++)
            *(sp - depth) = paint;
        forbids_allocation = true;

        int count = sframe_coro_backtrace(pcs, ROOM);
        size_t used = size;

        forbids_allocation = false;
        while (*(sp - used) == paint)
            used--;
        CHECK_EQUAL(count, trace_here().count - 1);
        if (used > 2048)
            CHECK_EQUAL(used, 2048);
    });
}

MAIN(SCENARIO(refusing_filter), SCENARIO(killing_filter), SCENARIO(every_way_refused),
     SCENARIO(no_calls_without_a_coroutine), SCENARIO(calls_for_small_frames),
     SCENARIO(calls_for_large_frames), SCENARIO(first_trace_is_frugal))
