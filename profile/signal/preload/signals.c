/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Daemons reset every signal, and thread pools block every signal; either would end the sampling.
 * So the program's action for the tick signal is kept here and run from our handler, and a mask
 * that blocks everything lets ticks through, unless the program has a use for the signal itself.
 */
#include "profile/signal/preload/signals.h"

#include <errno.h>
#include <pthread.h>
#include <unistd.h>

#include "profile/signal/preload/interpose.h"
#include "profile/signal/preload/ticks.h"

/* The C library's own. A sanitizer's sigaction would put off our handler until the stack is gone.
 */
extern int __sigaction(int number, const struct sigaction *action, struct sigaction *old);

DECLARE_NEXT(sigaction);
DECLARE_NEXT(signal);
DECLARE_NEXT(sigprocmask);
DECLARE_NEXT(pthread_sigmask);

static void (*tick_handler)(const siginfo_t *, const ucontext_t *);
static struct sigaction program_action;
/* A child of vfork shares this memory but not the signal actions, and must leave it alone. */
static pid_t claiming_process;

static bool program_has_handler(void)
{
    return program_action.sa_handler != SIG_DFL && program_action.sa_handler != SIG_IGN;
}

static void run_program_handler(siginfo_t *signal, ucontext_t *context)
{
    struct sigaction action = program_action;
    sigset_t mask;

    sigorset(&mask, &context->uc_sigmask, &action.sa_mask);
    if (!(action.sa_flags & SA_NODEFER))
        sigaddset(&mask, TICK_SIGNAL);
    if (action.sa_flags & SA_RESETHAND)
        program_action.sa_handler = SIG_DFL;
    NEXT(pthread_sigmask)(SIG_SETMASK, &mask, NULL);
    if (action.sa_flags & SA_SIGINFO)
        action.sa_sigaction(TICK_SIGNAL, signal, context);
    else
        action.sa_handler(TICK_SIGNAL);
}

static void handle_signal(int number, siginfo_t *signal, void *context)
{
    (void)number;
    if (is_tick(signal)) {
        int saved_errno = errno;

        tick_handler(signal, context);
        errno = saved_errno;
    } else if (program_has_handler()) {
        run_program_handler(signal, context);
    }
}

void signals_claim(void (*on_tick)(const siginfo_t *, const ucontext_t *))
{
    struct sigaction action = {
        .sa_sigaction = handle_signal,
        .sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK,
    };

    /* Found now, since the program may first call them in a signal handler. */
    (void)NEXT(sigaction);
    (void)NEXT(signal);
    (void)NEXT(sigprocmask);
    (void)NEXT(pthread_sigmask);

    tick_handler = on_tick;
    sigfillset(&action.sa_mask);
    __sigaction(TICK_SIGNAL, &action, &program_action);
}

/* Nothing sends SIGSTKFLT, so a mask that holds it was made by sigfillset. */
static bool blocks_ticks_by_accident(const sigset_t *mask)
{
    return tick_handler && sigismember(mask, SIGSTKFLT) && !program_has_handler();
}

void signals_admit_ticks(void)
{
    sigset_t mask;

    claiming_process = getpid();
    pthread_sigmask(SIG_BLOCK, NULL, &mask);
    if (blocks_ticks_by_accident(&mask))
        pthread_sigmask(SIG_SETMASK, &mask, NULL);
}

void signals_block_ticks(void)
{
    sigset_t mask;

    sigemptyset(&mask);
    sigaddset(&mask, TICK_SIGNAL);
    NEXT(pthread_sigmask)(SIG_BLOCK, &mask, NULL);
}

static const sigset_t *admitting_ticks(int how, const sigset_t *mask, sigset_t *copy)
{
    if (!mask || how == SIG_UNBLOCK || !blocks_ticks_by_accident(mask))
        return mask;
    *copy = *mask;
    sigdelset(copy, TICK_SIGNAL);
    return copy;
}

int pthread_sigmask(int how, const sigset_t *mask, sigset_t *old)
{
    sigset_t copy;

    return NEXT(pthread_sigmask)(how, admitting_ticks(how, mask, &copy), old);
}

int sigprocmask(int how, const sigset_t *mask, sigset_t *old)
{
    sigset_t copy;

    return NEXT(sigprocmask)(how, admitting_ticks(how, mask, &copy), old);
}

static bool is_claimed(int number)
{
    return number == TICK_SIGNAL && claiming_process == getpid();
}

static void swap_program_action(const struct sigaction *action, struct sigaction *old)
{
    struct sigaction previous = program_action;

    if (action)
        program_action = *action;
    if (old)
        *old = previous;
}

int sigaction(int number, const struct sigaction *action, struct sigaction *old)
{
    if (!is_claimed(number))
        return NEXT(sigaction)(number, action, old);
    swap_program_action(action, old);
    return 0;
}

sighandler_t signal(int number, sighandler_t handler)
{
    struct sigaction old;

    if (!is_claimed(number))
        return NEXT(signal)(number, handler);
    swap_program_action(&(struct sigaction){.sa_handler = handler, .sa_flags = SA_RESTART}, &old);
    return old.sa_handler;
}
