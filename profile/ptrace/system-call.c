/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * A thread that was seen running may begin to wait just before it is stopped. The kernel restarts
 * most waits after a stop, but fails a few with EINTR, as signal(7) lists. Those are given the code
 * that restarts them unless a signal handler runs. Their timeouts begin again, microseconds late.
 */
#include "profile/ptrace/system-call.h"

#include <errno.h>
#include <libiberty/libiberty.h>
#include <stdbool.h>
#include <stddef.h>
#include <sys/ptrace.h>
#include <sys/syscall.h>
#include <sys/user.h>

#ifdef __x86_64__

/* Only a tracer ever sees these. */
enum {
    ERESTARTSYS = 512,
    ERESTARTNOHAND = 514,
    ERESTART_RESTARTBLOCK = 516,
};

enum {
    CODE_SEGMENT_64_BIT = 0x33
};

/* With EINTR, each of these has done nothing. */
static bool can_start_again(long number)
{
    static const long waits[] = {
        SYS_epoll_wait, SYS_epoll_pwait, SYS_epoll_pwait2, SYS_rt_sigtimedwait, SYS_semop,
        SYS_semtimedop, SYS_accept,      SYS_accept4,      SYS_io_getevents,    SYS_io_uring_enter,
        SYS_read,       SYS_readv,       SYS_recvfrom,     SYS_recvmsg,         SYS_recvmmsg,
        SYS_write,      SYS_writev,      SYS_sendto,       SYS_sendmsg,         SYS_sendmmsg,
    };

    for (size_t i = 0; i < ARRAY_SIZE(waits); i++) {
        if (waits[i] == number)
            return true;
    }
    return false;
}

enum system_call_state system_call_restart(pid_t thread)
{
    struct user_regs_struct registers;

    if (ptrace(PTRACE_GETREGS, thread, NULL, &registers) != 0 || (long)registers.orig_rax < 0)
        return SYSTEM_CALL_NONE;

    long error = -(long)registers.rax;

    if (error == EINTR && registers.cs == CODE_SEGMENT_64_BIT &&
        can_start_again(registers.orig_rax))
        ptrace(PTRACE_POKEUSER, thread, offsetof(struct user, regs.rax), (long)-ERESTARTNOHAND);
    if (error == EINTR || (error >= ERESTARTSYS && error <= ERESTART_RESTARTBLOCK))
        return SYSTEM_CALL_WAITING;
    return SYSTEM_CALL_RETURNED;
}

#else

/* AArch64 decides about restarting before it stops the thread, and forgets the call. */
enum system_call_state system_call_restart(pid_t thread)
{
    (void)thread;
    return SYSTEM_CALL_NONE;
}

#endif
