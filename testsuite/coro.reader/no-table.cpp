// SPDX-License-Identifier: GPL-3.0-or-later
// Frames that no table describes: bad pointers, assembly without CFI, and hand-made stacks. x86-64.
#include "chains.h"

#include <setjmp.h>
#include <signal.h>
#include <sys/mman.h>

asm(R"(
    .pushsection .text
    .macro function name
    .p2align 4
    .globl \name
\name:
    .endm

    function bare_leaf
    mov (%rdi), %eax
    ret

    function saves_and_clobbers
    endbr64
    push %rbp
    mov %rsp, %rax
    push %rbx
    push %r12
    push %r13
    sub $200, %rsp
    mov %r14, 8(%rsp)
    mov %r15, 16(%rsp)
    .irp register, rbp, rbx, r12, r13, r14, r15
    mov $1, %\register
    .endr
    mov (%rdi), %eax
    ud2

    function calls_back
    push %rbx
    mov $1, %ebx
    call *%rdi
    ud2

    # Its prologue does not give the frame's size, and an old return address is on top.
    function hides_its_size
    test %rdi, %rdi
    push %rsi
    mov $1, %ebp
    mov (%rdi), %eax
    ud2

    function forgets_its_address
    mov $0, %eax
    mov $0, %ecx
    mov $0, %edx
    mov (%rax), %eax
    ret

    # Runs a function on another stack, without calling it.
    function jump_to
    mov %rsi, %rsp
    jmp *%rdi
    .popsection
)");

extern "C" {
int bare_leaf(const int *pointer);
int saves_and_clobbers(const int *pointer);
int calls_back(void (*function)());
int hides_its_size(const int *pointer, void *old_return_address);
int forgets_its_address(const int *pointer);
[[noreturn]] void jump_to(void (*function)(), void *sp);
}

static Trace *at_fault;
static Trace *in_handler;
static sigjmp_buf recovery;

static void on_fault(int, siginfo_t *, void *context)
{
    sframe_coro_cursor cursor;

    CHECK(sframe_coro_start_context(&cursor, nullptr, context));
    at_fault = new Trace(cursor);
    in_handler = new Trace(trace_here());
    siglongjmp(recovery, 1);
}

// Runs `leaf` under three awaiters, until it faults.
static void crash(Leaf leaf)
{
    static char signal_stack[1 << 17];
    stack_t stack = {signal_stack, 0, sizeof signal_stack};
    struct sigaction action = {};

    action.sa_sigaction = on_fault;
    action.sa_flags = SA_SIGINFO | SA_ONSTACK;
    CHECK(sigaltstack(&stack, nullptr) == 0 && sigaction(SIGSEGV, &action, nullptr) == 0);
    at_fault = nullptr;
    if (sigsetjmp(recovery, true) == 0)
        under_awaiters(3, leaf);
    CHECK(at_fault != nullptr);
}

// The coroutine is so many frames from the fault, and has every awaiter.
static void check_whole(int depth, Leaf leaf)
{
    crash(leaf);
    CHECK_EQUAL(at_fault->frames[depth].coroutine, chain[0].address());
    for (const Trace *trace : {at_fault, in_handler}) {
        check_awaiters(*trace, 3);
        CHECK_EQUAL(trace->end, SFRAME_CORO_END_COMPLETE);
        CHECK_EQUAL(trace->splice_end, SFRAME_CORO_END_COMPLETE);
    }
}

using Loader = int (*)(const int *);
static Loader volatile loader;
static Loader loaders[4];
static volatile int number = 2;
static int *volatile nowhere;

static void through_register()
{
    loader(nowhere);
    KEEP_FRAME();
}

static void through_memory()
{
    loaders[number](nowhere);
    KEEP_FRAME();
}

static void bad_pointers()
{
    for (void *target : {(void *)0, (void *)0xdeadbeef00, calloc(1, 16), (void *)&recovery}) {
        loader = loaders[number] = (Loader)target;
        check_whole(2, through_register);
        check_whole(2, through_memory);
        check_whole(1, (Leaf)target);
        CHECK_EQUAL(at_fault->frames[0].pc, target);
    }
}

template <auto function> void call_directly()
{
    function(nowhere);
    KEEP_FRAME();
}

static void faults_in_assembly()
{
    check_whole(2, call_directly<bare_leaf>);
    check_whole(2, call_directly<saves_and_clobbers>);
    loader = bare_leaf;
    check_whole(2, through_register);
}

static void store_nowhere()
{
    *nowhere = 0;
}

static void through_assembly()
{
    calls_back(store_nowhere);
    KEEP_FRAME();
}

static void fault_under_assembly()
{
    check_whole(3, through_assembly);
}

static void check_cut(Leaf leaf)
{
    crash(leaf);
    CHECK_EQUAL(at_fault->count, 1);
    CHECK_EQUAL(at_fault->end, SFRAME_CORO_END_NO_RULE);
}

NOINLINE static void *return_address()
{
    void *volatile address = __builtin_return_address(0);

    return address;
}

static void unproven_callers_are_left_out()
{
    check_cut([] {
        hides_its_size(nowhere, return_address());
        KEEP_FRAME();
    });
    loader = forgets_its_address;
    check_cut(through_register);
}

NOINLINE static int recurse(volatile int depth)
{
    volatile char room[1 << 17];

    room[0] = 0;
    return depth < 0 ? 0 : recurse(depth + 1) + room[0];
}

static void stack_overflow()
{
    crash([] { recurse(0); });
    check_awaiters(*at_fault, 3);
    check_awaiters(*in_handler, 3);
}

static sframe_coro_end fiber_end;

NOINLINE static void trace_fiber()
{
    void *pcs[ROOM];
    Trace trace = trace_here();

    CHECK_EQUAL(sframe_coro_backtrace(pcs, ROOM), 1);
    CHECK_EQUAL(trace.count, 2);
    fiber_end = trace.end;
    siglongjmp(recovery, 1);
}

// What the stack held before is no frame, whether it points at data or at nothing.
static void fiber_with_no_caller()
{
    alignas(16) static uint64_t stack[8192];
    uint64_t *top = stack + COUNT_OF(stack) - 9;

    for (void *old : {(void *)0x2323232323232323, calloc(1, 16), (void *)&recovery, (void *)0}) {
        *top = (uint64_t)old;
        if (sigsetjmp(recovery, false) == 0)
            jump_to(trace_fiber, top);
        CHECK_EQUAL(fiber_end, old ? SFRAME_CORO_END_BAD_STACK : SFRAME_CORO_END_COMPLETE);
    }
}

MAIN(SCENARIO(bad_pointers), SCENARIO(faults_in_assembly), SCENARIO(fault_under_assembly),
     SCENARIO(unproven_callers_are_left_out), SCENARIO(stack_overflow),
     SCENARIO(fiber_with_no_caller))
