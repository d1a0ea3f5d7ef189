/* SPDX-License-Identifier: MIT */
#include "hooks/crash/ending.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "hooks/crash/fatal-calls.h"
#include "hooks/crash/report.h"
#include "hooks/crash/signals.h"
#include "hooks/crash/stacks.h"
#include "hooks/signals/actions.h"

enum {
    REPORT_STACK_SIZE = 256 * 1024,
    MAX_HANDLER_DEPTH = 256,
    WAIT_NS = 10 * 1000 * 1000,
};

/* It outlives a handler that recovers, so it counts only while its frame is on the stack. */
static _Thread_local struct handled_signal {
    siginfo_t signal;
    uint64_t pc;
    uint64_t sp;
    bool stack_is_full;
} handled __attribute__((tls_model("initial-exec")));

static pid_t watched_process;
static _Atomic pid_t reporting_thread;

/* These belong to the reporting thread. */
static struct crash crash;
static bool (*is_a_crash)(void);
static bool has_reported;

static void note_process(void)
{
    watched_process = getpid();
    reporting_thread = 0;
    has_reported = false;
    handled.sp = 0;
}

void sfc_watch_endings(void)
{
    note_process();
    pthread_atfork(NULL, NULL, note_process);
}

static bool is_overflow(const siginfo_t *signal, const ucontext_t *context)
{
    return signal->si_signo == SIGSEGV && is_from_kernel(signal) && sfc_stack_is_full(context);
}

void sfc_note_handled_signal(const siginfo_t *signal, const ucontext_t *context)
{
    if (sfc_signal_kind(signal->si_signo) == SIGNAL_REQUEST)
        return;
    handled.signal = *signal;
    handled.pc = sfc_context_pc(context);
    handled.sp = sfc_context_sp(context);
    handled.stack_is_full = is_overflow(signal, context);
}

/* If a handler is running, or has just raised its signal again, tells of that signal instead. */
static bool blame_handled_signal(void)
{
    struct sframe_coro_cursor cursor = crash.trace;
    struct sframe_coro_frame frame = {.size = sizeof frame};

    for (int depth = 0; handled.sp && depth < MAX_HANDLER_DEPTH; depth++) {
        struct sframe_coro_cursor before = cursor;

        if (!sframe_coro_next(&cursor, &frame))
            break;
        if (frame.pc == handled.pc && frame.sp == handled.sp) {
            crash.signal = &handled.signal;
            crash.stack_is_full = handled.stack_is_full;
            crash.trace = before;
            return true;
        }
    }
    return false;
}

static bool examine_fatal_signal(void)
{
    if (!is_from_kernel(crash.signal))
        blame_handled_signal();
    return true;
}

static bool examine_abort(void)
{
    return sfc_is_in_abort(&crash.trace);
}

static bool examine_exit(void)
{
    return blame_handled_signal() || sfc_is_in_terminate(&crash.trace);
}

static bool is_own_abort(const siginfo_t *signal)
{
    return signal->si_signo == SIGABRT && signal->si_pid == getpid();
}

static void examine_and_report(void)
{
    stack_t alternate;
    sigset_t faults;

    /* A fault of our own would otherwise start at the top of it, over the signal's frame. */
    syscall(SYS_sigaltstack, &(stack_t){.ss_flags = SS_DISABLE}, &alternate);
    sigemptyset(&faults);
    for (int number = 1; number <= SIGSYS; number++) {
        if (sfc_signal_kind(number) == SIGNAL_FAULT)
            sigaddset(&faults, number);
    }
    sfc_set_mask(SIG_UNBLOCK, &faults, NULL);
    if (is_a_crash()) {
        crash.is_in_terminate =
            (!crash.signal || is_own_abort(crash.signal)) && sfc_is_in_terminate(&crash.trace);
        has_reported = true;
        sfc_write_report(&crash);
    }
    sfc_set_mask(SIG_BLOCK, &faults, NULL);
    syscall(SYS_sigaltstack, &alternate, NULL);
}

/* False if it is this thread's turn already, so that the report itself is ending the process. */
static bool wait_for_turn(void)
{
    pid_t self = gettid();

    for (pid_t other = 0; !atomic_compare_exchange_strong(&reporting_thread, &other, self);
         other = 0) {
        if (other == self)
            return false;
        syscall(SYS_nanosleep, &(struct timespec){.tv_nsec = WAIT_NS}, NULL);
    }
    return true;
}

/* On a stack of its own, since the program may have asked for a very small one. */
static void report_if(bool (*examine)(void), const siginfo_t *signal, const ucontext_t *context,
                      bool keeps_turn)
{
    static _Alignas(16) char stack[REPORT_STACK_SIZE];
    int saved_errno = errno;
    sigset_t mask = sfc_block_all();

    if (getpid() == watched_process && wait_for_turn()) {
        is_a_crash = examine;
        crash.signal = signal;
        crash.stack_is_full = signal && is_overflow(signal, context);
        if (context)
            sframe_coro_start_context(&crash.trace, NULL, context);
        else
            sframe_coro_start(&crash.trace, NULL);
        if (!has_reported)
            sfc_call_on_stack(examine_and_report, stack + sizeof stack);
        if (!keeps_turn)
            reporting_thread = 0;
    }
    sfc_set_mask(SIG_SETMASK, &mask, NULL);
    errno = saved_errno;
}

void sfc_report_if_aborting(const siginfo_t *signal, const ucontext_t *context)
{
    report_if(examine_abort, signal, context, false);
}

void sfc_report_fatal_signal(const siginfo_t *signal, const ucontext_t *context)
{
    /* The first process of a container outlives any signal that is sent to it. */
    report_if(examine_fatal_signal, signal, context, getpid() != 1);
}

void sfc_report_if_in_handler(void)
{
    /* An ordinary exit takes no trace. */
    if (watched_process && (reporting_thread || handled.sp || sfc_has_own_terminate_handler()))
        report_if(examine_exit, NULL, NULL, false);
}

/* Any thread may get the signal, and only this one knows why it was sent. */
void sfc_report_before_kill(pid_t process, int number)
{
    struct sigaction action;

    if (!watched_process || process != watched_process)
        return;
    if (number == SIGKILL ||
        (sfc_swap_program_action(number, NULL, &action) && action.sa_handler == SIG_DFL))
        sfc_report_if_in_handler();
}
