/* SPDX-License-Identifier: MIT */
/*
 * What the --wrap stand-ins call unless crash reports are linked into the same file. If they are
 * not, the shared library stands in as well, and does the work.
 */
#include "hooks/crash/ending.h"
#include "hooks/signals/actions.h"
#include "hooks/signals/threads.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"
#define FALLBACK __attribute__((weak))

FALLBACK bool sfc_swap_program_action(int number, const struct sigaction *action,
                                      struct sigaction *old)
{
    return false;
}

FALLBACK bool sfc_is_our_signal_stack(const stack_t *stack)
{
    return false;
}

FALLBACK bool sfc_threads_are_watched(void)
{
    return false;
}

FALLBACK void sfc_let_claimed_pass(sigset_t *mask) {}
FALLBACK void sfc_supply_signal_stack(void) {}
FALLBACK void sfc_prepare_thread(void) {}
FALLBACK void sfc_start_from_environment(void) {}
FALLBACK void sfc_report_if_in_handler(void) {}
FALLBACK void sfc_report_before_kill(pid_t process, int number) {}
