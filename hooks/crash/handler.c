/* SPDX-License-Identifier: MIT */
/*
 * Turns crash reports on, and handles the signals. The program's own handler runs first, since it
 * may recover. Only a signal that meets the default action is reported here, and is then raised
 * again, so that the kernel kills at the same instruction and with the same siginfo.
 */
#include <errno.h>
#include <pthread.h>
#include <sframe-coro-hooks.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "hooks/crash/ending.h"
#include "hooks/crash/fatal-calls.h"
#include "hooks/crash/report.h"
#include "hooks/crash/signals.h"
#include "hooks/crash/stacks.h"
#include "hooks/markup/symbolizer.h"
#include "hooks/markup/wording.h"
#include "hooks/signals/actions.h"
#include "hooks/signals/threads.h"

/* A sanitizer's handler ends the process by a bare system call, but calls this first. */
extern void __sanitizer_set_death_callback(void (*callback)(void))
    __attribute__((weak, visibility("default")));

static void die(const siginfo_t *signal, ucontext_t *context)
{
    int number = signal->si_signo;
    pid_t process = getpid();

    /* The kernel drops what others send to the first process of a container. */
    if (process == 1 && (sfc_signal_kind(number) == SIGNAL_REQUEST ||
                         (!is_from_kernel(signal) && signal->si_pid != process)))
        return;
    sfc_report_fatal_signal(signal, context);
    sfc_set_default_action(number);
    if (syscall(SYS_rt_tgsigqueueinfo, process, gettid(), number, signal) != 0)
        tgkill(process, gettid(), number);
    /* It arrives as we return, and none that came meanwhile may overtake it. */
    for (int other = 1; other < NSIG && process != 1; other++)
        sigaddset(&context->uc_sigmask, other);
    sigdelset(&context->uc_sigmask, number);
}

static void take_action(int number, siginfo_t *signal, void *context)
{
    struct sigaction action = sfc_take_program_action(number);

    if (!action_has_handler(&action)) {
        die(signal, context);
        return;
    }
    sfc_note_handled_signal(signal, context);
    sfc_call_handler(&action, signal, context);
    if (number == SIGABRT)
        sfc_report_if_aborting(signal, context);
}

/*
 * With no alternate stack of the program's, SA_ONSTACK would have had no effect. But a runtime with
 * small stacks, such as Go's, finds ours by a bare system call and relies on it.
 */
static bool wants_interrupted_stack(int number, const ucontext_t *context)
{
    struct sigaction action;

    if (!sfc_swap_program_action(number, NULL, &action) || !action_has_handler(&action))
        return false;
    if (!(action.sa_flags & SA_ONSTACK))
        return true;
    return sfc_is_our_signal_stack(&context->uc_stack) &&
           (sfc_was_on_thread_stack(context) || sfc_stack_is_full(context));
}

static void on_signal(int number, siginfo_t *signal, void *context)
{
    sfc_recover_report();
    if (!sfc_has_changed_stack(__builtin_dwarf_cfa(), signal, context) ||
        !wants_interrupted_stack(number, context)) {
        take_action(number, signal, context);
        return;
    }
    sfc_enter_on_interrupted_stack(take_action, __builtin_return_address(0), signal, context);
    /* With no room to run the handler, the kernel would have killed by SIGSEGV. */
    if (number != SIGSEGV)
        *signal = (siginfo_t){.si_signo = SIGSEGV, .si_code = SI_KERNEL};
    die(signal, context);
}

static int start_error;

static void start(void)
{
    sfc_note_symbolizer();
    sfc_find_fatal_calls();
    sfc_watch_endings();
    for (int number = 1; number <= SIGSYS; number++) {
        enum signal_kind kind = sfc_signal_kind(number);
        struct signal_claim claim = {.handler = on_signal,
                                     .passes_full_mask = kind == SIGNAL_FAULT};

        if (kind != SIGNAL_NOT_REPORTED)
            sfc_claim_signal(number, claim);
    }
    atexit(sfc_report_if_in_handler);
    at_quick_exit(sfc_report_if_in_handler);
    if (__sanitizer_set_death_callback)
        __sanitizer_set_death_callback(sfc_report_if_in_handler);
    start_error = sfc_watch_threads(sfc_note_thread_stack);
}

int sframe_coro_report_crashes(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;

    pthread_once(&once, start);
    if (start_error == 0)
        sfc_prepare_thread();
    errno = saved_errno;
    return start_error;
}

static void read_environment(void)
{
    const char *value = secure_getenv(REPORT_VARIABLE);

    if (value && strcmp(value, "1") == 0)
        sframe_coro_report_crashes();
}

__attribute__((constructor)) void sfc_start_from_environment(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, read_environment);
}
