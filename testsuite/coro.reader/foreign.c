/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Frames that gas's own --gsframe describes wrongly, and PLT entries with no table. x86-64 only. */
#include "check.h"

#include <signal.h>
#include <ucontext.h>

/* Its CFA is based on rbx, and its stack is full of return addresses. */
int call_on_rbx(void (*function)(void));

static void *expected;

NOINLINE static void check_caller(void)
{
    void *pcs[ROOM];

    CHECK(sframe_coro_backtrace(pcs, ROOM) > 3);
    CHECK_EQUAL(pcs[3], expected);
}

NOINLINE static void cfa_based_on_rbx(void)
{
    expected = __builtin_return_address(0);
    call_on_rbx(check_caller);
    KEEP_FRAME();
}

enum {
    TRAP_FLAG = 0x100,
    STEPS = 12, /* past the header of a lazy PLT */
};

static int steps;

static void check_step(int number, siginfo_t *info, void *context)
{
    struct sframe_coro_frame frames[ROOM];
    struct sframe_coro_cursor cursor;
    greg_t *registers = ((ucontext_t *)context)->uc_mcontext.gregs;
    static greg_t first_sp;

    (void)number, (void)info;
    if (steps == 0)
        first_sp = registers[REG_RSP];
    sframe_coro_start_context(&cursor, NULL, context);
    CHECK(take_frames(&cursor, frames) > 2);
    CHECK_EQUAL(frames[registers[REG_RSP] < first_sp ? 2 : 1].pc, expected);
    if (++steps == STEPS)
        registers[REG_EFL] &= ~TRAP_FLAG;
}

NOINLINE static void steps_through_the_plt(void)
{
    struct sigaction action = {.sa_sigaction = check_step, .sa_flags = SA_SIGINFO};

    expected = __builtin_return_address(0);
    sigaction(SIGTRAP, &action, NULL);
    raise(0);
    __asm__ volatile("pushf; orl %0, (%%rsp); popf; nop; nop" : : "i"(TRAP_FLAG) : "memory");
    getppid();
    CHECK_EQUAL(steps, STEPS);
}

MAIN(SCENARIO(cfa_based_on_rbx), SCENARIO(steps_through_the_plt))
