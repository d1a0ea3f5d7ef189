/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "ld-plugin/interruption.h"

#include <libiberty/libiberty.h>
#include <signal.h>
#include <sys/wait.h>

#include "support/process.h"

static const int signals[] = {SIGHUP, SIGINT, SIGQUIT, SIGTERM};
static struct sigaction earlier_actions[ARRAY_SIZE(signals)];
static volatile sig_atomic_t pending_signal;

static void note_signal(int number)
{
    pending_signal = number;
}

void interruption_defer(void)
{
    const struct sigaction action = {.sa_handler = note_signal, .sa_flags = SA_RESTART};

    for (size_t i = 0; i < ARRAY_SIZE(signals); i++) {
        sigaction(signals[i], NULL, &earlier_actions[i]);
        /* What nohup ignores has to stay ignored in the linker. */
        if (earlier_actions[i].sa_handler != SIG_IGN)
            sigaction(signals[i], &action, NULL);
    }
}

bool interruption_is_pending(void)
{
    return pending_signal != 0;
}

void interruption_allow(void)
{
    for (size_t i = 0; i < ARRAY_SIZE(signals); i++)
        sigaction(signals[i], &earlier_actions[i], NULL);
    if (pending_signal)
        process_end_like(W_EXITCODE(0, pending_signal));
}
