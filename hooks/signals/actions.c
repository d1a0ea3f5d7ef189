/* SPDX-License-Identifier: MIT */
#include "hooks/signals/actions.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/syscall.h>
#include <unistd.h>

/* The C library's own. A sanitizer's sigaction may put our handler off until the stack is gone. */
extern int __sigaction(int number, const struct sigaction *action, struct sigaction *old);

enum {
    STANDARD_SIGNALS = 32,
    KERNEL_MASK_SIZE = 8,
};

static struct claimed_signal {
    struct signal_claim claim;
    struct sigaction program_action;
} signals[STANDARD_SIGNALS];

/* A child of vfork shares this memory but not the signal actions, and must leave it alone. */
static pid_t claiming_process;

/* Names a process, so that a child does not wait for a thread that only its parent has. */
static _Atomic pid_t lock_holder;

void sfc_set_mask(int how, const sigset_t *mask, sigset_t *old)
{
    if (old)
        sigemptyset(old);
    syscall(SYS_rt_sigprocmask, how, mask, old, KERNEL_MASK_SIZE);
}

sigset_t sfc_block_all(void)
{
    sigset_t all;
    sigset_t old;

    sigfillset(&all);
    sfc_set_mask(SIG_BLOCK, &all, &old);
    return old;
}

void sfc_set_default_action(int number)
{
    __sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
}

static sigset_t lock(void)
{
    sigset_t mask = sfc_block_all();
    pid_t process = getpid();

    while (atomic_exchange(&lock_holder, process) == process)
        sched_yield();
    return mask;
}

static void unlock(const sigset_t *mask)
{
    lock_holder = 0;
    sfc_set_mask(SIG_SETMASK, mask, NULL);
}

static void set_program_action(int number, struct sigaction action)
{
    struct claimed_signal *signal = &signals[number];
    struct sigaction ours = {
        .sa_sigaction = signal->claim.handler,
        .sa_flags = SA_SIGINFO | SA_ONSTACK | (action.sa_flags & SA_RESTART),
    };

    /* The program has read our handler behind our back, and is putting it back. */
    if (action.sa_sigaction == ours.sa_sigaction)
        action.sa_handler = SIG_DFL;
    signal->program_action = action;
    sigfillset(&ours.sa_mask);
    if (signal->claim.is_sent_by_us)
        ours.sa_flags |= SA_RESTART;
    else if (action.sa_handler == SIG_IGN)
        ours = action; /* which exec hands on */
    __sigaction(number, &ours, NULL);
}

static void note_process(void)
{
    claiming_process = getpid();
}

void sfc_claim_signal(int number, struct signal_claim claim)
{
    struct sigaction action;

    if (claiming_process == 0)
        pthread_atfork(NULL, NULL, note_process);
    note_process();

    sigset_t mask = lock();

    __sigaction(number, NULL, &action);
    signals[number].claim = claim;
    set_program_action(number, action);
    unlock(&mask);
}

bool sfc_swap_program_action(int number, const struct sigaction *action, struct sigaction *old)
{
    if (number <= 0 || number >= STANDARD_SIGNALS || !signals[number].claim.handler ||
        claiming_process != getpid())
        return false;

    sigset_t mask = lock();
    struct sigaction previous = signals[number].program_action;

    if (action)
        set_program_action(number, *action);
    unlock(&mask);
    if (old)
        *old = previous;
    return true;
}

struct sigaction sfc_take_program_action(int number)
{
    sigset_t mask = lock();
    struct sigaction action = signals[number].program_action;

    if (action_has_handler(&action) && (action.sa_flags & SA_RESETHAND))
        signals[number].program_action.sa_handler = SIG_DFL;
    unlock(&mask);
    return action;
}

void sfc_call_handler(const struct sigaction *action, siginfo_t *info, ucontext_t *context)
{
    sigset_t mask;

    sigorset(&mask, &context->uc_sigmask, &action->sa_mask);
    if (!(action->sa_flags & SA_NODEFER))
        sigaddset(&mask, info->si_signo);
    sfc_set_mask(SIG_SETMASK, &mask, NULL);
    action->sa_sigaction(info->si_signo, info, context);
}

/* Thread pools block every signal, which would end sampling, and make a fault kill unseen. */
void sfc_let_claimed_pass(sigset_t *mask)
{
    /* Nothing sends SIGSTKFLT, so a mask that holds it was made by sigfillset. */
    if (!sigismember(mask, SIGSTKFLT))
        return;
    for (int number = 1; number < STANDARD_SIGNALS; number++) {
        const struct claimed_signal *signal = &signals[number];

        if (signal->claim.passes_full_mask && !action_has_handler(&signal->program_action))
            sigdelset(mask, number);
    }
}

void sfc_unblock_claimed(void)
{
    sigset_t mask;

    sfc_set_mask(SIG_BLOCK, NULL, &mask);
    sfc_let_claimed_pass(&mask);
    sfc_set_mask(SIG_SETMASK, &mask, NULL);
}
