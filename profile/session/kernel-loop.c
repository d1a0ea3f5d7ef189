/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/session/kernel-loop.h"

#include <libiberty/libiberty.h>
#include <poll.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "profile/session/pacing.h"
#include "profile/session/status-line.h"

#define DRAIN_NS (100 * NS_PER_MS)
/* A command has loaded most of its libraries by then. */
#define STARTING_NS (32 * NS_PER_MS)

/* Stacks end in a new file until its tables are loaded, so that must not queue behind others. */
enum {
    URGENT_NICENESS = -15
};

struct loop {
    struct recording *recording;
    struct kernel_sampler *sampler;
    struct job status;
    int signal_file;
    int process_file; /* or -1 */
    int usual_niceness;
};

static struct loop begin(struct recording *recording, struct kernel_sampler *sampler,
                         const sigset_t *signals, pid_t process)
{
    int usual_niceness = getpriority(PRIO_PROCESS, 0);

    if (usual_niceness == 0)
        setpriority(PRIO_PROCESS, 0, URGENT_NICENESS);
    return (struct loop){
        .recording = recording,
        .sampler = sampler,
        .status = {STATUS_NS, recording->started_ns + STATUS_NS},
        .signal_file = signalfd(-1, signals, SFD_CLOEXEC),
        .process_file = process ? (int)syscall(SYS_pidfd_open, process, 0) : -1,
        .usual_niceness = usual_niceness,
    };
}

/* Sleeps until there is something to do, and takes the samples. False if the process has ended. */
static bool turn(struct loop *loop, uint64_t until_ns)
{
    struct pollfd files[] = {
        {.fd = loop->process_file, .events = POLLIN},
        {.fd = loop->signal_file, .events = POLLIN},
        {.fd = kernel_sampler_descriptor(loop->sampler), .events = POLLIN},
    };
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    struct timespec timeout = timespec_from_ns(until_ns > now ? MIN(until_ns - now, DRAIN_NS) : 0);

    ppoll(files, ARRAY_SIZE(files), &timeout, NULL);
    kernel_sampler_drain(loop->sampler);
    if (job_is_due(&loop->status))
        status_line_show(loop->recording);
    return !files[0].revents;
}

static void finish(const struct loop *loop)
{
    struct recording *recording = loop->recording;

    recording->profile.duration_ns = clock_ns(CLOCK_MONOTONIC) - recording->started_ns;
    kernel_sampler_finish(loop->sampler);
    setpriority(PRIO_PROCESS, 0, loop->usual_niceness);
    close(loop->signal_file);
    if (loop->process_file >= 0)
        close(loop->process_file);
    status_line_clear();
}

void sample_command_in_kernel(struct recording *recording, struct kernel_sampler *sampler,
                              struct launch *launch, uint64_t end_ns)
{
    struct loop loop = begin(recording, sampler, &launch->signals, 0);
    struct job survey = {FIRST_SURVEY_NS, 0};

    while (!launch->has_ended && clock_ns(CLOCK_MONOTONIC) < end_ns) {
        siginfo_t signal;

        if (job_is_due(&survey)) {
            kernel_sampler_prepare_for(sampler, launch->pid);
            survey.interval_ns *= 2;
            if (survey.interval_ns > STARTING_NS)
                survey.due_ns = UINT64_MAX;
        }
        turn(&loop, MIN(end_ns, survey.due_ns));
        if (wait_for_signal(&launch->signals, 0, &signal)) {
            launch_pass_signal(launch, &signal);
            launch_check_end(launch);
        }
    }
    finish(&loop);
}

void sample_in_kernel(struct recording *recording, struct kernel_sampler *sampler, pid_t process,
                      uint64_t end_ns)
{
    sigset_t interruptions;
    siginfo_t signal;

    block_interruptions(&interruptions);

    struct loop loop = begin(recording, sampler, &interruptions, process);
    bool runs = !process || loop.process_file >= 0;

    while (runs && clock_ns(CLOCK_MONOTONIC) < end_ns)
        runs = turn(&loop, end_ns) && !wait_for_signal(&interruptions, 0, &signal);
    finish(&loop);
}
