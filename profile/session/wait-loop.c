/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/session/wait-loop.h"

#include <sys/param.h>

#include "inspect/proc-files.h"
#include "profile/session/pacing.h"
#include "profile/session/status-line.h"
#include "profile/wait/sampler.h"

enum {
    /* A process cannot be read in the middle of exec, so it takes so many failures to give up. */
    OPENING_TRIES = 5
};

struct member {
    uint64_t pid;
    struct wait_sampler *sampler; /* or NULL */
    unsigned failures;
};

/* A command and its descendants. */
struct family {
    struct tally tally;
    struct wait_budget budget;
    VECTOR(struct member) members; /* by process ID */
};

static void try_to_open(struct family *family, struct member *member)
{
    struct problem problem;

    if (member->sampler || member->failures >= OPENING_TRIES)
        return;
    /* Its parent's tasks would be counted twice. */
    if (proc_shares_parents_memory((pid_t)member->pid))
        return;
    member->sampler = wait_sampler_new(&family->tally, (pid_t)member->pid, &problem);
    if (!member->sampler && ++member->failures == OPENING_TRIES &&
        proc_is_alive((pid_t)member->pid))
        report_warning(NULL, "process %d is left out of the profile: %s", (pid_t)member->pid,
                       problem.text);
}

static void survey_family(struct family *family, pid_t root)
{
    pid_list tree = {0};

    VECTOR_KEEP_IF(member, &family->members, member->sampler || proc_is_alive((pid_t)member->pid));
    VECTOR_PUSH(&tree, root);
    for (size_t i = 0; i < tree.count; i++) {
        const struct member *known = VECTOR_FLOOR(&family->members, tree.items[i]);

        if (!known || known->pid != (uint64_t)tree.items[i]) {
            VECTOR_PUSH(&family->members, (struct member){.pid = tree.items[i]});
            VECTOR_SORT_BY_KEY(&family->members);
        }
        proc_append_children(&tree, tree.items[i]);
    }
    VECTOR_FOR_EACH (member, &family->members)
        try_to_open(family, member);
    VECTOR_FREE(&tree);
}

static void finish_member(struct member *member, uint64_t end_ns)
{
    if (member->sampler)
        wait_sampler_finish(member->sampler, end_ns);
    member->sampler = NULL;
}

/* Returns when more will be due, or UINT64_MAX if no process is being sampled. */
static uint64_t run_family(struct family *family)
{
    uint64_t due_ns = UINT64_MAX;
    size_t busy = 0;

    VECTOR_FOR_EACH (member, &family->members)
        busy += member->sampler && wait_sampler_is_busy(member->sampler);
    family->budget.sharers = MAX(busy, 1);
    VECTOR_FOR_EACH (member, &family->members) {
        uint64_t next_ns = member->sampler ? wait_sampler_run(member->sampler, &family->budget) : 0;

        if (next_ns) {
            due_ns = MIN(due_ns, next_ns);
        } else if (member->sampler) {
            finish_member(member, clock_ns(CLOCK_MONOTONIC));
            member->failures = OPENING_TRIES;
        }
    }
    return due_ns;
}

static void finish_family(struct family *family)
{
    struct recording *recording = family->tally.recording;
    uint64_t end_ns = clock_ns(CLOCK_MONOTONIC);

    recording->profile.duration_ns = end_ns - recording->started_ns;
    VECTOR_FOR_EACH (member, &family->members)
        finish_member(member, end_ns);
    VECTOR_FREE(&family->members);
    tally_finish(&family->tally);
    status_line_clear();
}

void sample_waits_of_command(struct recording *recording, struct launch *launch, uint64_t end_ns)
{
    struct family family = {.tally.recording = recording};
    struct job survey = {FIRST_SURVEY_NS, 0};
    struct job status = {STATUS_NS, recording->started_ns + STATUS_NS};

    while (!launch->has_ended && clock_ns(CLOCK_MONOTONIC) < end_ns) {
        siginfo_t signal;

        if (job_is_due(&survey)) {
            uint64_t used_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);

            survey_family(&family, launch->pid);
            pace_surveys(&survey, used_ns);
            family.budget.charged_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
        }
        if (job_is_due(&status))
            status_line_show(recording);

        uint64_t due_ns = run_family(&family);

        if (wait_for_signal(&launch->signals, MIN(end_ns, MIN(due_ns, survey.due_ns)), &signal)) {
            launch_pass_signal(launch, &signal);
            launch_check_end(launch);
        }
    }
    finish_family(&family);
}

bool sample_waits_of_process(struct recording *recording, pid_t process, uint64_t end_ns,
                             struct problem *problem)
{
    struct family family = {.tally.recording = recording};
    struct member member = {process, wait_sampler_new(&family.tally, process, problem), 0};
    struct job status = {STATUS_NS, 0};
    sigset_t interruptions;
    siginfo_t signal;
    uint64_t due_ns;

    if (!member.sampler)
        return false;
    VECTOR_PUSH(&family.members, member);
    family.budget.charged_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    block_interruptions(&interruptions);
    do {
        if (job_is_due(&status))
            status_line_show(recording);
        due_ns = run_family(&family);
    } while (due_ns != UINT64_MAX &&
             !wait_for_signal(&interruptions, MIN(end_ns, due_ns), &signal) &&
             clock_ns(CLOCK_MONOTONIC) < end_ns);
    finish_family(&family);
    return true;
}
