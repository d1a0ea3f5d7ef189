// SPDX-License-Identifier: GPL-3.0-or-later
// What a trace asks of the kernel, the C library and the stack.
#include "chains.h"
#include "system-calls.h"

#include <errno.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <thread>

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
    filter(SYS_process_vm_writev, SECCOMP_RET_ERRNO | EPERM);
    trace_whole_chain();
    filter(SYS_process_vm_readv, SECCOMP_RET_ERRNO | EPERM);
    trace_whole_chain();
}

static void killing_filter()
{
    if (!getenv("SFRAME_CORO_READ"))
        CHECK(sframe_coro_set_reading(SFRAME_CORO_READ_PIPE));
    filter(SYS_process_vm_writev, SECCOMP_RET_KILL_PROCESS);
    filter(SYS_process_vm_readv, SECCOMP_RET_KILL_PROCESS);
    trace_whole_chain();
}

static void only_reading_allowed()
{
    CHECK(sframe_coro_set_reading(SFRAME_CORO_READ_PROCESS_VM));
    filter(SYS_process_vm_writev, SECCOMP_RET_KILL_PROCESS);
    trace_whole_chain();
}

// The C library does not know of this child, and gives it its parent's thread ID.
static void raw_child_keeps_to_itself()
{
    under_awaiters(3, [] {
        int status;

        check_awaiters(trace_here(), 3);
        if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0) {
            chain[1].promise().continuation = {};
            check_awaiters(trace_here(), 1);
            _exit(0);
        }
        CHECK(wait(&status) > 0 && status == 0);
    });
}

static void after_the_first_thread_has_gone()
{
    std::thread([first = pthread_self()] {
        pthread_join(first, nullptr);
        for (int turn = 0; turn < 1000; turn++)
            trace_whole_chain();
        puts("ok");
        exit(0);
    }).detach();
    pthread_exit(nullptr);
}

static void every_way_refused()
{
    filter(SYS_process_vm_writev, SECCOMP_RET_ERRNO | ENOSYS);
    filter(SYS_process_vm_readv, SECCOMP_RET_ERRNO | ENOSYS);
    filter(SYS_pipe2, SECCOMP_RET_ERRNO | ENOSYS);
    under_awaiters(3, [] { check_awaiters(trace_here(), 0); });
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

template <size_t ballast, int most> static void count_calls_for_chain()
{
    validate_stack();
    // So that noop_coroutine is known.
    under_awaiters<ballast>(0, [] { trace_here(); });
    under_awaiters<ballast>(8, [] {
        CHECK(count_calls(0) <= most);
        CHECK_EQUAL(count_calls(1), 1);
    });
}

static void calls_for_small_frames()
{
    count_calls_for_chain<1, 3>();
}

// One for each coroutine, and one for the index at the far end of the last.
static void calls_for_large_frames()
{
    count_calls_for_chain<5000, 9 + 1>();
}

static bool forbids_allocation;

extern "C" void *__libc_malloc(size_t size);
extern "C" void *malloc(size_t size)
{
    if (forbids_allocation)
        abort();
    return __libc_malloc(size);
}

// From the very first, with every table to be decoded, to those that repeat a recording.
static void traces_are_frugal()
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

        int count = 0;
        size_t used = size;

        for (volatile int turn = 0; turn < 3000; turn = turn + 1)
            count = sframe_coro_backtrace(pcs, ROOM);
        forbids_allocation = false;
        while (*(sp - used) == paint)
            used--;
        CHECK_EQUAL(count, trace_here().count - 1);
        if (used > 2048)
            CHECK_EQUAL(used, 2048);
    });
}

MAIN(SCENARIO(refusing_filter), SCENARIO(killing_filter), SCENARIO(every_way_refused),
     SCENARIO(only_reading_allowed), SCENARIO(raw_child_keeps_to_itself),
     SCENARIO(after_the_first_thread_has_gone), SCENARIO(no_calls_without_a_coroutine),
     SCENARIO(calls_for_small_frames), SCENARIO(calls_for_large_frames),
     SCENARIO(traces_are_frugal))
