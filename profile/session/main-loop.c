/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One thread does all the recorder's jobs, each at its own pace, and sleeps in sigtimedwait. */
#include "profile/session/main-loop.h"

#include <sys/param.h>

#include "inspect/proc-files.h"
#include "profile/ptrace/sampler.h"
#include "profile/session/descendants.h"
#include "profile/session/status-line.h"
#include "support/clock.h"

#define DRAIN_NS (50 * NS_PER_MS)
#define STATUS_NS (500 * NS_PER_MS)
#define FIRST_SURVEY_NS NS_PER_MS
#define SURVEY_NS (50 * NS_PER_MS)

/* Surveys of /proc take at most one part in so many of the time, however many threads there are. */
enum {
    SURVEY_SHARE = 50
};

struct job {
    uint64_t interval_ns;
    uint64_t due_ns;
};

/* Keeps the job's beat, but does not make up for beats that were missed. */
static bool is_due(struct job *job)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);

    if (now < job->due_ns)
        return false;
    job->due_ns += job->interval_ns;
    if (job->due_ns <= now)
        job->due_ns = now + job->interval_ns;
    return true;
}

/* Surveys come quickly at first, to catch a static program's start, and slow down by steps. */
static void pace_surveys(struct job *survey, uint64_t used_before_ns)
{
    uint64_t cost_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID) - used_before_ns;

    survey->interval_ns = MIN(2 * survey->interval_ns, MAX(SURVEY_NS, SURVEY_SHARE * cost_ns));
}

static bool wait_for_signal(const sigset_t *signals, uint64_t until_ns, siginfo_t *signal)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    struct timespec timeout = timespec_from_ns(until_ns > now ? until_ns - now : 0);

    return sigtimedwait(signals, signal, &timeout) > 0;
}

void sample_command(struct recording *recording, struct collector *collector, struct launch *launch,
                    uint64_t end_ns)
{
    struct descendants tree = {.recording = recording, .collector = collector, .root = launch->pid};
    struct job tick = {recording->profile.period_ns, 0};
    struct job drain = {DRAIN_NS, 0};
    struct job survey = {FIRST_SURVEY_NS, 0};
    struct job status = {STATUS_NS, recording->started_ns + STATUS_NS};

    while (!launch->has_ended && clock_ns(CLOCK_MONOTONIC) < end_ns) {
        siginfo_t signal;

        if (is_due(&drain))
            collector_drain(collector);
        if (is_due(&survey)) {
            uint64_t used_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

            descendants_survey(&tree);
            pace_surveys(&survey, used_ns);
        }
        if (tree.needs_ticks && is_due(&tick))
            descendants_tick(&tree);
        if (is_due(&status))
            status_line_show(recording);

        uint64_t wake_ns = MIN(end_ns, MIN(drain.due_ns, survey.due_ns));
        if (tree.needs_ticks)
            wake_ns = MIN(wake_ns, tick.due_ns);
        if (wait_for_signal(&launch->signals, wake_ns, &signal))
            launch_pass_signal(launch, &signal);
        /* Not only at SIGCHLD, which the wait for a stopped thread may have taken. */
        launch_check_end(launch);
    }
    collector_drain(collector);
    descendants_free(&tree);
    recording->used_ns = launch->used_ns;
    status_line_clear();
}

/* The signals stay blocked, so that a second Ctrl-C cannot lose the profile. */
static void block_interruptions(sigset_t *signals)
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

bool sample_process(struct recording *recording, pid_t process, uint64_t end_ns,
                    struct problem *problem)
{
    struct job tick = {recording->profile.period_ns, 0};
    struct job survey = {SURVEY_NS, 0};
    struct job status = {STATUS_NS, 0};
    uint64_t used_before_ns = proc_process_used_ns(process);
    struct ptrace_sampler *sampler = ptrace_sampler_new(recording, process, problem);
    bool is_allowed = true;
    sigset_t interruptions;
    siginfo_t signal;

    if (!sampler)
        return false;
    block_interruptions(&interruptions);
    do {
        if (is_due(&survey)) {
            uint64_t used_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

            if (!ptrace_sampler_refresh(sampler))
                break;
            pace_surveys(&survey, used_ns);
        }
        if (is_due(&tick))
            is_allowed = ptrace_sampler_tick(sampler, problem);
        if (is_due(&status))
            status_line_show(recording);
    } while (is_allowed && !wait_for_signal(&interruptions, MIN(end_ns, tick.due_ns), &signal) &&
             clock_ns(CLOCK_MONOTONIC) < end_ns);

    uint64_t used_after_ns = proc_process_used_ns(process);

    recording->used_ns = used_after_ns > used_before_ns ? used_after_ns - used_before_ns : 0;
    ptrace_sampler_free(sampler);
    status_line_clear();
    return is_allowed;
}
