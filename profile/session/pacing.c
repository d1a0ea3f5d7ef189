/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/session/pacing.h"

#include <sys/param.h>

/* Surveys of /proc take at most one part in so many of the time, however many threads there are. */
enum {
    SURVEY_SHARE = 50
};

bool job_is_due(struct job *job)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);

    if (now < job->due_ns)
        return false;
    job->due_ns += job->interval_ns;
    if (job->due_ns <= now)
        job->due_ns = now + job->interval_ns;
    return true;
}

void pace_surveys(struct job *survey, uint64_t used_before_ns)
{
    uint64_t cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - used_before_ns;

    survey->interval_ns = MIN(2 * survey->interval_ns, MAX(SURVEY_NS, SURVEY_SHARE * cost_ns));
}

bool wait_for_signal(const sigset_t *signals, uint64_t until_ns, siginfo_t *signal)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    struct timespec timeout = timespec_from_ns(until_ns > now ? until_ns - now : 0);

    return sigtimedwait(signals, signal, &timeout) > 0;
}

void block_interruptions(sigset_t *signals)
{
    struct sigaction on_hang_up;

    sigemptyset(signals);
    sigaddset(signals, SIGINT);
    sigaddset(signals, SIGTERM);
    /* Blocking it would undo nohup. */
    if (sigaction(SIGHUP, NULL, &on_hang_up) == 0 && on_hang_up.sa_handler != SIG_IGN)
        sigaddset(signals, SIGHUP);
    sigprocmask(SIG_BLOCK, signals, NULL);
}
