/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Native traces in awkward places, compared with libgcc's unwinder. */
#include "check.h"

#include <alloca.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <ucontext.h>
#include <unwind.h>

enum {
    STACK_SIZE = 256 * 1024
};

struct trace {
    uint64_t pcs[ROOM];
    int count;
};

static _Unwind_Reason_Code add_frame(struct _Unwind_Context *context, void *data)
{
    struct trace *trace = data;

    if (trace->count == ROOM || _Unwind_GetIP(context) == 0)
        return _URC_END_OF_STACK;
    trace->pcs[trace->count++] = _Unwind_GetIP(context);
    return _URC_NO_REASON;
}

/* Cold, cached and replayed; as an array and by the cursor. */
NOINLINE static void compare(void)
{
    struct trace truth = {0};
    struct sframe_coro_frame frames[ROOM];
    struct sframe_coro_cursor cursor;

    _Unwind_Backtrace(add_frame, &truth);
    for (int repeat = 0; repeat < 300; repeat++) {
        void *pcs[ROOM];

        CHECK_EQUAL(sframe_coro_backtrace(pcs, ROOM), truth.count);
        for (int index = 1; index < truth.count; index++)
            CHECK_EQUAL(pcs[index], truth.pcs[index]);
    }
    CHECK(sframe_coro_start(&cursor, NULL));
    CHECK_EQUAL(take_frames(&cursor, frames), truth.count);
    for (int index = 1; index < truth.count; index++)
        CHECK_EQUAL(frames[index].pc, truth.pcs[index]);
}

#ifdef __x86_64__
#include "expressions.h"
#define MACHINE_SCENARIOS SCENARIO(expressions), SCENARIO(bad_expressions),
#else
#define MACHINE_SCENARIOS
#endif

static int compare_in_callback(const void *left, const void *right)
{
    compare();
    return left != right;
}

static void libc_callback(void)
{
    int values[2] = {0};

    qsort(values, COUNT_OF(values), sizeof values[0], compare_in_callback);
}

NOINLINE static void huge_frame(void)
{
    volatile char huge[100000];

    huge[0] = 0;
    compare();
    (void)huge[0];
}

NOINLINE static void realigned_frame(size_t size)
{
    _Alignas(256) volatile char aligned[8];
    volatile char *extra = alloca(size);

    aligned[0] = extra[0] = 0;
    huge_frame();
    (void)aligned[0];
}

NOINLINE static void variable_frame(size_t size, size_t total)
{
    volatile char *space = alloca(size);

    space[0] = 0;
    if (size < total)
        variable_frame(total - size, 0);
    else if (total == 0)
        compare();
    else
        realigned_frame(size);
    KEEP_FRAME();
}

/* The same innermost stack pointer and return addresses, with the frames between them moved. */
static void odd_frames(void)
{
    for (volatile size_t size = 16; size < 256; size += 48)
        variable_frame(size, 256);
    variable_frame(64, 64);
}

NOINLINE static void twin_one(void)
{
    compare();
    __asm__ volatile("nop");
}

NOINLINE static void twin_two(void)
{
    compare();
    __asm__ volatile("nop; nop");
}

static void same_depth_by_other_callers(void)
{
    for (int turn = 0; turn < 4; turn++) {
        twin_one();
        twin_two();
    }
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    struct sigaction action = {.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags};
    stack_t stack = {.ss_sp = malloc(STACK_SIZE), .ss_size = STACK_SIZE};

    CHECK(sigaltstack(&stack, NULL) == 0 && sigaction(number, &action, NULL) == 0);
}

static void compare_in_handler(int number, siginfo_t *info, void *context)
{
    struct sframe_coro_frame from_here[ROOM];
    struct sframe_coro_frame from_context[ROOM];
    struct sframe_coro_cursor cursor;

    (void)info;
    if (number == SIGUSR1)
        raise(SIGUSR2);
    compare();
    sframe_coro_start(&cursor, NULL);
    CHECK(take_frames(&cursor, from_here) > 3);
    sframe_coro_start_context(&cursor, NULL, context);
    CHECK(take_frames(&cursor, from_context) > 1);
    /* After the handler and the trampoline. */
    CHECK_EQUAL(from_here[2].marks, SFRAME_CORO_MARK_EXACT_PC);
    CHECK_EQUAL(from_context[0].marks, SFRAME_CORO_MARK_EXACT_PC);
    CHECK_EQUAL(from_context[0].pc, from_here[2].pc);
    CHECK_EQUAL(from_context[1].pc, from_here[3].pc);
    if (number == SIGSEGV) {
        puts("ok");
        exit(0);
    }
}

static void nested_signals(void)
{
    handle(SIGUSR1, compare_in_handler, 0);
    handle(SIGUSR2, compare_in_handler, SA_ONSTACK);
    raise(SIGUSR1);
}

NOINLINE static int recurse(volatile int depth)
{
    int result = depth >= 0 ? recurse(depth + 1) : 0;

    KEEP_FRAME();
    return result;
}

static void *overflow(void *data)
{
    handle(SIGSEGV, compare_in_handler, SA_ONSTACK);
    recurse(0);
    abort();
    return data;
}

static void stack_overflow(void)
{
    overflow(NULL);
}

static void on_thread(void *(*function)(void *))
{
    pthread_t thread;

    CHECK(pthread_create(&thread, NULL, function, NULL) == 0 && pthread_join(thread, NULL) == 0);
}

static void stack_overflow_on_a_thread(void)
{
    on_thread(overflow);
}

static void *return_address;

static void find_bad_call(int number, siginfo_t *info, void *context)
{
    void *pcs[ROOM];

    (void)number, (void)info, (void)context;
    CHECK(sframe_coro_backtrace(pcs, ROOM) > 5);
    CHECK_EQUAL(pcs[2], 0);
    CHECK_EQUAL(pcs[4], return_address);
    puts("ok");
    exit(0);
}

NOINLINE static void call_through_null(void)
{
    void (*volatile nothing)(void) = NULL;

    return_address = __builtin_return_address(0);
    handle(SIGSEGV, find_bad_call, 0);
    nothing();
    abort();
}

static void *fork_and_compare(void *data)
{
    int status;
    pid_t child = fork();

    if (child == 0) {
        nested_signals();
        _exit(0);
    }
    compare();
    CHECK(waitpid(child, &status, 0) == child && status == 0);
    return data;
}

static void after_fork(void)
{
    compare();
    fork_and_compare(NULL);
    on_thread(fork_and_compare);
}

static void fiber(void)
{
    for (int turn = 0; turn < 2; turn++) {
        ucontext_t home;
        ucontext_t away;
        void *stack =
            mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

        getcontext(&away);
        away.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
        away.uc_link = &home;
        makecontext(&away, turn ? odd_frames : libc_callback, 0);
        swapcontext(&home, &away);
        munmap(stack, STACK_SIZE);
        compare();
    }
}

MAIN(SCENARIO(libc_callback), SCENARIO(odd_frames), SCENARIO(same_depth_by_other_callers),
     SCENARIO(nested_signals), SCENARIO(stack_overflow), SCENARIO(stack_overflow_on_a_thread),
     SCENARIO(call_through_null), SCENARIO(after_fork), MACHINE_SCENARIOS SCENARIO(fiber))
