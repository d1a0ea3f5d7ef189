/* SPDX-License-Identifier: MIT */
/*
 * libsframe-coro-unw-step.so, for tracers that walk with libunwind's unw_step.
 *
 * Their cursor stays a real one. A step to an awaiter leaves it where it is, and only its address
 * and name are answered here. A program that counts steps to resume a frame would still be misled,
 * so this is a library of its own, for users to opt into. libunwind's own walks, by which it throws
 * and cancels, are left alone.
 */
#include "hooks/loader/next.h"
#include "hooks/stand-in.h"
#include "hooks/tracers/registers.h"

#include <signal.h>

/* libunwind numbers its registers as DWARF does. */
#ifdef __x86_64__
#define LOCAL_ONLY(name) "_ULx86_64_" name
#define IP_REGISTER 16
#define CONTEXT_PC(context) (context).uc_mcontext.gregs[REG_RIP]
#else
#define LOCAL_ONLY(name) "_ULaarch64_" name
#define IP_REGISTER 30
#define CONTEXT_PC(context) (context).uc_mcontext.pc
#endif

enum {
    CURSOR_WORDS = 512, /* enough for any unw_cursor_t */
    INIT_SIGNAL_FRAME = 1
};

EXPORTED int unw_init_local(void *cursor, void *context) __asm__(LOCAL_ONLY("init_local"));
EXPORTED int unw_init_local2(void *cursor, void *context,
                             int flags) __asm__(LOCAL_ONLY("init_local2"));
EXPORTED int unw_step(void *cursor) __asm__(LOCAL_ONLY("step"));
EXPORTED int unw_get_reg(void *cursor, int number, uint64_t *value) __asm__(LOCAL_ONLY("get_reg"));
EXPORTED int unw_get_proc_name(void *cursor, char *name, size_t size,
                               uint64_t *offset) __asm__(LOCAL_ONLY("get_proc_name"));
int unw_is_signal_frame(void *cursor);

#define REAL(function) ((__typeof__(unw_##function) *)sfc_next(&next_##function, caller))
#define DECLARE_REAL(function)                                                                     \
    static struct next_function next_##function = {.name = LOCAL_ONLY(#function), .family = "_U"}

DECLARE_REAL(init_local);
DECLARE_REAL(init_local2);
DECLARE_REAL(step);
DECLARE_REAL(get_reg);
DECLARE_REAL(get_proc_name);
DECLARE_REAL(is_signal_frame);

/* The thread's latest walk. One that it interrupts goes on without awaiters. */
static _Thread_local __attribute__((tls_model("initial-exec"))) struct {
    volatile sig_atomic_t is_busy;
    void *volatile cursor;
    uint64_t ip; /* where the real cursor stands */
    uint64_t sp;
    uint64_t awaiter; /* 0 at a native frame */
    struct sframe_coro_cursor splice;
} walk;

/* Its memory may since have been given to another cursor, by a copy or by unw_init_remote. */
static bool is_followed(void *cursor, const void *caller)
{
    uint64_t ip;
    uint64_t sp;

    return walk.cursor == cursor && REAL(get_reg)(cursor, IP_REGISTER, &ip) == 0 &&
           REAL(get_reg)(cursor, SP_REGISTER, &sp) == 0 && ip == walk.ip && sp == walk.sp;
}

static bool feed(void *cursor, bool is_exact, const void *caller)
{
    struct sframe_coro_registers registers = {
        .size = sizeof registers,
        .marks = is_exact ? SFRAME_CORO_MARK_EXACT_PC : 0,
    };

    for (int number = 0; number < 32; number++) {
        if ((number == SP_REGISTER || CALLEE_SAVED_REGISTERS >> number & 1) &&
            REAL(get_reg)(cursor, number, &registers.value[number]) == 0)
            registers.known |= 1U << number;
    }
    REAL(get_reg)(cursor, IP_REGISTER, &registers.pc);
    walk.ip = registers.pc;
    walk.sp = registers.value[SP_REGISTER];
    walk.awaiter = 0;
    return sframe_coro_splice(&walk.splice, &registers);
}

/* Moves to the next frame that stands for the one that was fed, if there is any. */
static bool advance(void)
{
    uint64_t pc;
    uint8_t marks;

    if (sframe_coro_collect(&walk.splice, &pc, &marks, 1) == 0)
        return false;
    walk.awaiter = marks & SFRAME_CORO_MARK_AWAITER ? pc : 0;
    return true;
}

static int follow(int status, void *cursor, bool is_exact, const void *caller)
{
    if (walk.cursor == cursor)
        walk.cursor = NULL;
    if (status != 0 || walk.is_busy || sfc_is_same_module(caller, REAL(step)))
        return status;
    walk.is_busy = true;
    sframe_coro_start_splice(&walk.splice, NULL);
    walk.cursor = feed(cursor, is_exact, caller) ? cursor : NULL;
    advance();
    walk.is_busy = false;
    return status;
}

int unw_init_local(void *cursor, void *context)
{
    const void *caller = CALLER;

    return follow(REAL(init_local)(cursor, context), cursor, false, caller);
}

int unw_init_local2(void *cursor, void *context, int flags)
{
    const void *caller = CALLER;

    return follow(REAL(init_local2)(cursor, context, flags), cursor, flags & INIT_SIGNAL_FRAME,
                  caller);
}

/* On x86-64 libunwind's signal frame is the interrupted one. On AArch64 it is the trampoline. */
static int step_natively(void *cursor, bool *is_exact, const void *caller)
{
#ifdef __x86_64__
    int status = REAL(step)(cursor);

    *is_exact = REAL(is_signal_frame)(cursor) > 0;
    return status;
#else
    *is_exact = REAL(is_signal_frame)(cursor) > 0;
    return REAL(step)(cursor);
#endif
}

static int step_with_awaiters(void *cursor, const void *caller)
{
    int status = 1;
    bool is_exact;

    while (!advance()) {
        status = step_natively(cursor, &is_exact, caller);
        if (status <= 0 || !feed(cursor, is_exact, caller)) {
            walk.cursor = NULL;
            break;
        }
    }
    return status;
}

int unw_step(void *cursor)
{
    const void *caller = CALLER;

    if (walk.is_busy)
        return REAL(step)(cursor);
    walk.is_busy = true;

    int status =
        is_followed(cursor, caller) ? step_with_awaiters(cursor, caller) : REAL(step)(cursor);

    walk.is_busy = false;
    return status;
}

/* The awaiter at which this cursor stands, or 0. */
static uint64_t awaiter_at(void *cursor, const void *caller)
{
    uint64_t awaiter = walk.awaiter;

    return awaiter && !walk.is_busy && is_followed(cursor, caller) ? awaiter : 0;
}

int unw_get_reg(void *cursor, int number, uint64_t *value)
{
    const void *caller = CALLER;
    uint64_t awaiter = number == IP_REGISTER ? awaiter_at(cursor, caller) : 0;

    if (!awaiter)
        return REAL(get_reg)(cursor, number, value);
    *value = awaiter;
    return 0;
}

__attribute__((noinline)) static int name_awaiter(uint64_t awaiter, char *name, size_t size,
                                                  uint64_t *offset, const void *caller)
{
    _Alignas(16) uint64_t cursor[CURSOR_WORDS];
    ucontext_t context = {0};

    CONTEXT_PC(context) = awaiter;

    int status = REAL(init_local)(cursor, &context);

    return status != 0 ? status : REAL(get_proc_name)(cursor, name, size, offset);
}

int unw_get_proc_name(void *cursor, char *name, size_t size, uint64_t *offset)
{
    const void *caller = CALLER;
    uint64_t awaiter = awaiter_at(cursor, caller);

    if (!awaiter)
        return REAL(get_proc_name)(cursor, name, size, offset);
    return name_awaiter(awaiter, name, size, offset, caller);
}
