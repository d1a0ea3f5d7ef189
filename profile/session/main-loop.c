/* SPDX-License-Identifier: GPL-3.0-or-later */
/* One thread does all the recorder's jobs, each at its own pace, and sleeps in sigtimedwait. */
#include "profile/session/main-loop.h"

#include <sys/param.h>

#include "inspect/proc-files.h"
#include "profile/ptrace/sampler.h"
#include "profile/session/descendants.h"
#include "profile/session/pacing.h"
#include "profile/session/status-line.h"
#include "support/clock.h"

#define DRAIN_NS (50 * NS_PER_MS)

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

        if (job_is_due(&drain) && collector)
            collector_drain(collector);
        if (job_is_due(&survey)) {
            uint64_t used_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

            descendants_survey(&tree);
            pace_surveys(&survey, used_ns);
        }
        if (tree.needs_ticks && job_is_due(&tick))
            descendants_tick(&tree);
        if (job_is_due(&status))
            status_line_show(recording);

        uint64_t wake_ns = MIN(end_ns, MIN(drain.due_ns, survey.due_ns));
        if (tree.needs_ticks)
            wake_ns = MIN(wake_ns, tick.due_ns);
        if (wait_for_signal(&launch->signals, wake_ns, &signal))
            launch_pass_signal(launch, &signal);
        /* Not only at SIGCHLD, which the wait for a stopped thread may have taken. */
        launch_check_end(launch);
    }
    if (collector) {
        collector_drain(collector);
        collector_close(collector);
    }
    descendants_free(&tree);
    recording->used_ns = launch->used_ns;
    status_line_clear();
}

/* Its clock goes with the process, so it is read as long as it can be. */
static void note_time_used(struct recording *recording, pid_t process, uint64_t used_before_ns)
{
    uint64_t used_ns = proc_process_used_ns(process);

    if (used_ns > used_before_ns)
        recording->used_ns = used_ns - used_before_ns;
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
        if (job_is_due(&survey)) {
            uint64_t used_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

            note_time_used(recording, process, used_before_ns);
            if (!ptrace_sampler_refresh(sampler))
                break;
            pace_surveys(&survey, used_ns);
        }
        if (job_is_due(&tick))
            is_allowed = ptrace_sampler_tick(sampler, problem);
        if (job_is_due(&status))
            status_line_show(recording);
    } while (is_allowed && !wait_for_signal(&interruptions, MIN(end_ns, tick.due_ns), &signal) &&
             clock_ns(CLOCK_MONOTONIC) < end_ns);
    note_time_used(recording, process, used_before_ns);
    ptrace_sampler_free(sampler);
    status_line_clear();
    return is_allowed;
}
