/* SPDX-License-Identifier: MIT */
/*
 * Catches the faults of one instruction, and passes on every other.
 *
 * The handler takes the flags and the mask of the one that it replaces, so that the kernel sets up
 * a signal as it would have. It is never installed again: a later handler may have saved this one
 * to pass signals on to, and the two would then call each other for ever.
 */
#include "libsframe-coro/memory/guard.h"

#include "libsframe-coro/arch/arch.h"
#include "libsframe-coro/arch/system-call.h"
#include "libsframe-coro/memory/self.h"

#include <errno.h>
#include <signal.h>
#include <sys/syscall.h>
#include <unistd.h>

/* As the kernel has it, on x86-64 and on AArch64. */
struct kernel_action {
    void *handler;
    unsigned long flags;
    void *restorer;
    uint64_t mask;
};

/* Every sanitizer's runtime has it. They keep these signals for their own reports. */
extern void __sanitizer_print_stack_trace(void) __attribute__((weak, visibility("default")));

static struct replaced {
    int number;
    struct sigaction action;
    atomic_bool has_run;
} replaced[] = {{.number = SIGBUS}, {.number = SIGSEGV}};

static atomic_bool is_installed;

/* The signal stays pending until the handler returns, so a core file shows where it struck. */
static void take_default_action(int number, siginfo_t *info)
{
    static const struct sigaction action = {.sa_handler = SIG_DFL};
    uint64_t mask = UINT64_C(1) << (number - 1);
    int saved_errno = errno;

    syscall(SYS_rt_sigprocmask, SIG_BLOCK, &mask, NULL, sizeof mask);
    /* Not by a system call, since a crash reporter may stand in for this. */
    sigaction(number, &action, NULL);
    syscall(SYS_rt_tgsigqueueinfo, syscall(SYS_getpid), syscall(SYS_gettid), number, info);
    errno = saved_errno;
}

static void on_fault(int number, siginfo_t *info, void *context)
{
    struct replaced *earlier = &replaced[number == SIGSEGV];
    const struct sigaction *action = &earlier->action;
    loose_word *pc = (loose_word *)((char *)context + HOST_ARCH.context_pc);
    bool is_fault = info && context && info->si_code > 0;

    if (is_fault && *pc == (uint64_t)sfc_guarded_load) {
        *pc = (uint64_t)sfc_guarded_load_failed;
    } else if (action->sa_handler == SIG_IGN) {
        if (is_fault)
            take_default_action(number, info);
    } else if (action->sa_handler == SIG_DFL ||
               ((action->sa_flags & SA_RESETHAND) && atomic_exchange(&earlier->has_run, true))) {
        take_default_action(number, info);
    } else if (action->sa_flags & SA_SIGINFO) {
        action->sa_sigaction(number, info, context);
    } else {
        action->sa_handler(number);
    }
}

static bool replace(struct replaced *earlier)
{
    if (sigaction(earlier->number, NULL, &earlier->action) != 0)
        return false;

    struct sigaction action = earlier->action;

    if (action.sa_handler == SIG_DFL || action.sa_handler == SIG_IGN)
        action.sa_flags = SA_ONSTACK | SA_RESTART;
    action.sa_flags = (action.sa_flags & ~SA_RESETHAND) | SA_SIGINFO;
    action.sa_sigaction = on_fault;
    return sigaction(earlier->number, &action, NULL) == 0;
}

void sfc_guard_install(void)
{
    static atomic_bool was_called;
    int saved_errno = errno;

    if (!atomic_exchange(&was_called, true) && !__sanitizer_print_stack_trace)
        is_installed = replace(&replaced[0]) && replace(&replaced[1]);
    errno = saved_errno;
}

bool sfc_guard_is_ready(void)
{
    const uint64_t faults = UINT64_C(1) << (SIGSEGV - 1) | UINT64_C(1) << (SIGBUS - 1);
    struct kernel_action action = {0};
    uint64_t blocked = 0;

    return is_installed &&
           host_system_call(SYS_rt_sigprocmask, SIG_BLOCK, NULL, &blocked, sizeof blocked) == 0 &&
           !(blocked & faults) &&
           host_system_call(SYS_rt_sigaction, SIGSEGV, NULL, &action, sizeof blocked) == 0 &&
           action.handler == (void *)on_fault && (action.flags & SA_SIGINFO) &&
           !(action.flags & SA_RESETHAND);
}
