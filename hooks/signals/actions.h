/* SPDX-License-Identifier: MIT */
/*
 * Shares signals with a program that knows nothing of us. Our handler stays in the kernel, and the
 * action that the program sets and reads back is kept here. All of this is async-signal-safe.
 */
#ifndef HOOKS_SIGNALS_ACTIONS_H
#define HOOKS_SIGNALS_ACTIONS_H

#include <signal.h>
#include <stdbool.h>

struct signal_claim {
    /* Runs on the alternate stack, with every signal blocked. */
    void (*handler)(int number, siginfo_t *info, void *context);
    /* We send it too. So it comes even if the program ignores it, and restarts system calls. */
    bool is_sent_by_us;
    /* A mask that blocks everything lets it through, unless the program has a handler for it. */
    bool passes_full_mask;
};

/* Takes a signal over for good. Not async-signal-safe. */
void sfc_claim_signal(int number, struct signal_claim claim);

/* Does as sigaction for a claimed signal. For any other it returns false. */
bool sfc_swap_program_action(int number, const struct sigaction *action, struct sigaction *old);

/* The action that a claimed signal would meet without us. SA_RESETHAND takes effect. */
struct sigaction sfc_take_program_action(int number);

static inline bool action_has_handler(const struct sigaction *action)
{
    return action->sa_handler != SIG_DFL && action->sa_handler != SIG_IGN;
}

/* From our handler, calls the program's with the mask that the kernel would have given it. */
void sfc_call_handler(const struct sigaction *action, siginfo_t *info, ucontext_t *context);

/* Takes out of a mask that blocks everything the signals that pass such a mask. */
void sfc_let_claimed_pass(sigset_t *mask);

/* The same for the calling thread's own mask. */
void sfc_unblock_claimed(void);

/* These go straight to the kernel, past every stand-in and sanitizer. */
void sfc_set_mask(int how, const sigset_t *mask, sigset_t *old);
sigset_t sfc_block_all(void);
void sfc_set_default_action(int number);

#endif
