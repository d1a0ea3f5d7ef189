/* SPDX-License-Identifier: MIT */
/*
 * The functions by which a program could take our signals away, or start a thread unseen. Until a
 * signal is claimed and threads are watched, they only hand the call on.
 */
#include <pthread.h>
#include <stdlib.h>
#include <threads.h>

#include "hooks/signals/actions.h"
#include "hooks/signals/next.h"
#include "hooks/signals/threads.h"

DECLARE_STAND_IN(sigaction);
DECLARE_STAND_IN(signal);
DECLARE_STAND_IN(__sysv_signal);
DECLARE_STAND_IN(sigprocmask);
DECLARE_STAND_IN(pthread_sigmask);
DECLARE_STAND_IN(sigaltstack);
DECLARE_STAND_IN(pthread_create);
DECLARE_STAND_IN(thrd_create);

int OURS(sigaction)(int number, const struct sigaction *action, struct sigaction *old)
{
    return sfc_swap_program_action(number, action, old) ? 0 : NEXT(sigaction)(number, action, old);
}

static sighandler_t swap_handler(int number, sighandler_t handler, int flags,
                                 __typeof__(signal) *next)
{
    struct sigaction action = {.sa_handler = handler, .sa_flags = flags};

    if (handler == SIG_ERR || !sfc_swap_program_action(number, &action, &action))
        return next(number, handler);
    return action.sa_handler;
}

sighandler_t OURS(signal)(int number, sighandler_t handler)
{
    return swap_handler(number, handler, SA_RESTART, NEXT(signal));
}

/* What signal() stands for in strict ISO C. */
sighandler_t OURS(__sysv_signal)(int number, sighandler_t handler)
{
    return swap_handler(number, handler, SA_RESETHAND | SA_NODEFER, NEXT(__sysv_signal));
}

static int swap_mask(int how, const sigset_t *mask, sigset_t *old, __typeof__(sigprocmask) *next)
{
    if (!mask || how == SIG_UNBLOCK)
        return next(how, mask, old);

    sigset_t copy = *mask;

    sfc_let_claimed_pass(&copy);
    return next(how, &copy, old);
}

int OURS(sigprocmask)(int how, const sigset_t *mask, sigset_t *old)
{
    return swap_mask(how, mask, old, NEXT(sigprocmask));
}

int OURS(pthread_sigmask)(int how, const sigset_t *mask, sigset_t *old)
{
    return swap_mask(how, mask, old, NEXT(pthread_sigmask));
}

/* A program that found an alternate stack in place might not set the one that it needs. */
int OURS(sigaltstack)(const stack_t *stack, stack_t *old)
{
    int result = NEXT(sigaltstack)(stack, old);

    if (result != 0)
        return result;
    if (old && sfc_is_our_signal_stack(old))
        *old = (stack_t){.ss_flags = SS_DISABLE};
    if (stack)
        sfc_supply_signal_stack();
    return 0;
}

struct start {
    void *(*posix_routine)(void *);
    thrd_start_t c11_routine;
    void *argument;
};

/* Null if the thread is to start without us. */
static struct start *prepare_start(struct start start)
{
    sfc_start_from_environment();

    struct start *copy = sfc_threads_are_watched() ? malloc(sizeof *copy) : NULL;

    if (copy)
        *copy = start;
    return copy;
}

static struct start begin_thread(struct start *prepared)
{
    struct start start = *prepared;

    free(prepared);
    sfc_prepare_thread();
    return start;
}

/* Both end in a tail call, which leaves no frame of ours in the thread's traces. */
static void *run_posix_thread(void *prepared)
{
    struct start start = begin_thread(prepared);

    return start.posix_routine(start.argument);
}

static int run_c11_thread(void *prepared)
{
    struct start start = begin_thread(prepared);

    return start.c11_routine(start.argument);
}

int OURS(pthread_create)(pthread_t *thread, const pthread_attr_t *attributes,
                         void *(*routine)(void *), void *argument)
{
    struct start *start =
        prepare_start((struct start){.posix_routine = routine, .argument = argument});
    if (!start)
        return NEXT(pthread_create)(thread, attributes, routine, argument);

    int error = NEXT(pthread_create)(thread, attributes, run_posix_thread, start);
    if (error != 0)
        free(start);
    return error;
}

int OURS(thrd_create)(thrd_t *thread, thrd_start_t routine, void *argument)
{
    struct start *start =
        prepare_start((struct start){.c11_routine = routine, .argument = argument});
    if (!start)
        return NEXT(thrd_create)(thread, routine, argument);

    int result = NEXT(thrd_create)(thread, run_c11_thread, start);
    if (result != thrd_success)
        free(start);
    return result;
}
