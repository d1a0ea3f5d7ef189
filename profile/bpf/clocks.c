/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/bpf/clocks.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>
#include <unistd.h>

#include "inspect/proc-files.h"
#include "support/interned.h"

enum {
    THIS_THREAD = 0,
    ANY = -1,
    ATTACH_TRIES = 4,
};

/* Returns 0 or an errno. */
static int open_clock(struct clocks *clocks, struct perf_event_attr event, pid_t thread, int cpu)
{
    event.size = sizeof event;
    event.type = PERF_TYPE_SOFTWARE;
    event.config = thread == ANY ? PERF_COUNT_SW_CPU_CLOCK : PERF_COUNT_SW_TASK_CLOCK;
    event.sample_period = clocks->period_ns;

    int descriptor = syscall(SYS_perf_event_open, &event, thread, cpu, -1, PERF_FLAG_FD_CLOEXEC);

    if (descriptor < 0)
        return errno;
    VECTOR_PUSH(&clocks->events, descriptor);
    if (ioctl(descriptor, PERF_EVENT_IOC_SET_BPF, clocks->program) != 0 ||
        (!event.enable_on_exec && ioctl(descriptor, PERF_EVENT_IOC_ENABLE, 0) != 0))
        return errno;
    return 0;
}

static int open_for_every_processor(struct clocks *clocks)
{
    for (int cpu = 0; cpu < get_nprocs_conf(); cpu++) {
        int error = open_clock(clocks, (struct perf_event_attr){.disabled = true}, ANY, cpu);

        if (error && error != ENODEV)
            return error;
    }
    return 0;
}

static bool has_new_thread(pid_t process, const pid_list *before)
{
    pid_list now = proc_threads(process);
    struct interned known = {0};
    bool has_new = false;

    VECTOR_FOR_EACH (thread, before)
        interned_index(&known, thread, sizeof *thread);
    VECTOR_FOR_EACH (thread, &now)
        has_new |= !interned_has(&known, thread, sizeof *thread);
    interned_free(&known);
    VECTOR_FREE(&now);
    return has_new;
}

/* A thread that starts meanwhile may or may not inherit a clock, so then all begins again. */
static int open_for_every_thread(struct clocks *clocks, pid_t process)
{
    const struct perf_event_attr event = {
        .disabled = true, .inherit = true, .inherit_thread = true};
    struct rlimit files;
    bool is_settled = false;
    int error = 0;

    if (getrlimit(RLIMIT_NOFILE, &files) == 0)
        setrlimit(RLIMIT_NOFILE, &(struct rlimit){files.rlim_max, files.rlim_max});
    for (int tries = 0; tries < ATTACH_TRIES && !is_settled && !error; tries++) {
        pid_list threads = proc_threads(process);

        clocks_close(clocks);
        VECTOR_FOR_EACH (thread, &threads) {
            if (!error)
                error = open_clock(clocks, event, *thread, ANY);
            if (error == ESRCH)
                error = 0;
        }
        is_settled = !has_new_thread(process, &threads);
        VECTOR_FREE(&threads);
    }
    return error || clocks->events.count > 0 ? error : ESRCH;
}

bool clocks_open(struct clocks *clocks, struct kernel_target target, struct problem *problem)
{
    /* Our own clock never starts. A child's copy does, at its exec. */
    const struct perf_event_attr inherited = {
        .disabled = true, .inherit = true, .enable_on_exec = true};
    int error;

    if (target.command)
        error = open_clock(clocks, inherited, THIS_THREAD, ANY);
    else if (target.process)
        error = open_for_every_thread(clocks, target.process);
    else
        error = open_for_every_processor(clocks);
    if (error == ESRCH)
        return fail(problem, "no such process");
    if (error == EPERM || error == EACCES)
        return fail(problem,
                    "BPF needs perf events, which were refused (%s); they take CAP_PERFMON, and "
                    "no seccomp filter against them",
                    strerror(error));
    return !error ||
           fail(problem, "BPF needs a perf event, which cannot be opened: %s", strerror(error));
}

uint64_t clocks_elapsed_ns(const struct clocks *clocks)
{
    uint64_t total = 0;

    VECTOR_FOR_EACH (event, &clocks->events) {
        uint64_t elapsed;

        if (read(*event, &elapsed, sizeof elapsed) == sizeof elapsed)
            total += elapsed;
    }
    return total;
}

void clocks_close(struct clocks *clocks)
{
    VECTOR_FOR_EACH (event, &clocks->events)
        close(*event);
    VECTOR_FREE(&clocks->events);
}
