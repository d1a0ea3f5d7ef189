/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * At each tick of the wall clock, the threads that /proc shows as running are stopped, one at a
 * time. A sample stands for the CPU time that its thread has used since the last one, so a thread
 * that only waits for a processor gains nothing, and a recorder that is late loses nothing.
 */
#include "profile/ptrace/sampler.h"

#include <libiberty/libiberty.h>
#include <signal.h>
#include <unistd.h>

#include "inspect/proc-files.h"
#include "inspect/process.h"
#include "profile/ptrace/remote-walk.h"
#include "profile/ptrace/system-call.h"
#include "profile/share.h"
#include "support/clock.h"

/* A thread that has not been seen running for so long is dormant. */
#define DORMANT_NS NS_PER_SECOND
/* Below 1, since our stops and a hypervisor take time from a thread that never sleeps. */
#define AWAKE_SHARE 0.75

enum {
    /* Dormant threads are looked at in turn, so many at each tick. */
    DORMANT_PER_TICK = 16,
    /* A thread that is only ever found waking up is sampled there once it owes so much. */
    OVERDUE_PERIODS = 20,
};

struct watched_thread {
    uint64_t id;
    uint64_t charged_ns; /* its CPU time that samples have accounted for */
    uint64_t seen_running_ns;
    uint64_t stopped_ns; /* when it was last stopped */
    uint64_t awake_ns;   /* its time on a processor or queued for one, by then */
    uint64_t last_cost_ns;
    uint64_t pause_end_ns; /* it is not stopped again before then */
    bool has_paused;
};

typedef VECTOR(struct watched_thread) thread_list;

struct ptrace_sampler {
    struct remote_walker walker;
    thread_list threads; /* by ID */
    size_t ticks;
};

static uint64_t thread_used_ns(pid_t process, pid_t thread)
{
    int descriptor = proc_open_of_thread(process, thread, "schedstat");
    struct thread_times times = {0};

    if (descriptor >= 0) {
        proc_read_thread_times(descriptor, &times);
        close(descriptor);
    }
    return times.used_ns;
}

/* A thread that starts later owes all its time; those that were there first owe none. */
static bool list_threads(struct ptrace_sampler *sampler)
{
    pid_t process = sampler->walker.process->pid;
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    pid_list ids = proc_threads(process);
    thread_list threads = {0};

    if (ids.count == 0)
        return false;
    VECTOR_FOR_EACH (id, &ids) {
        const struct watched_thread *known = VECTOR_FLOOR(&sampler->threads, *id);
        struct watched_thread thread = {.id = *id, .seen_running_ns = now};

        if (known && known->id == thread.id) {
            thread = *known;
        } else if (sampler->threads.count == 0) {
            thread.charged_ns = thread_used_ns(process, *id);
            thread.seen_running_ns = 0;
        }
        VECTOR_PUSH(&threads, thread);
    }
    VECTOR_FREE(&ids);
    VECTOR_SORT_BY_KEY(&threads);
    VECTOR_FREE(&sampler->threads);
    sampler->threads = threads;
    return true;
}

struct ptrace_sampler *ptrace_sampler_new(struct recording *recording, pid_t pid,
                                          struct problem *problem)
{
    struct program *process = process_open(pid, NULL, recording->symbolizer, problem);
    if (!process)
        return NULL;

    struct ptrace_sampler *sampler = XNEW(struct ptrace_sampler);

    *sampler = (struct ptrace_sampler){.walker = {.recording = recording, .process = process}};
    list_threads(sampler);
    return sampler;
}

void ptrace_sampler_free(struct ptrace_sampler *sampler)
{
    if (!sampler)
        return;
    process_resume_threads(sampler->walker.process);
    program_close(sampler->walker.process);
    remote_walker_free(&sampler->walker);
    VECTOR_FREE(&sampler->threads);
    free(sampler);
}

bool ptrace_sampler_refresh(struct ptrace_sampler *sampler)
{
    struct program *process = sampler->walker.process;

    /* The first thread may have ended before the others. */
    return list_threads(sampler) &&
           (proc_thread_state(process->pid, process->pid) || process_refresh(process));
}

/* Whether the thread was asleep for a good part of the time since its last stop. */
static bool note_sleep(struct watched_thread *thread, struct thread_times times)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    uint64_t awake_ns = times.used_ns + times.queued_ns;
    bool has_slept = awake_ns - thread->awake_ns < AWAKE_SHARE * (now - thread->stopped_ns);

    thread->awake_ns = awake_ns;
    thread->stopped_ns = now;
    return has_slept;
}

/* For a stopped thread; `before` was read just before the stop. */
static uint32_t periods_to_charge(struct watched_thread *thread, uint64_t period_ns, int times_file,
                                  struct thread_times before)
{
    enum system_call_state call = system_call_restart(thread->id);
    struct thread_times now;

    if (call == SYSTEM_CALL_WAITING || !proc_read_thread_times(times_file, &now))
        return 0;

    /* One that was only waiting for a processor to wake up on has spent its time elsewhere. */
    bool has_slept = note_sleep(thread, now);
    bool was_waking = has_slept && call == SYSTEM_CALL_RETURNED && now.turns != before.turns;
    uint32_t due = periods_due(thread->charged_ns, now.used_ns, period_ns);

    return was_waking && due < OVERDUE_PERIODS ? 0 : due;
}

static bool sample_thread(struct ptrace_sampler *sampler, struct watched_thread *watched,
                          int times_file, struct problem *problem)
{
    struct remote_walker *walker = &sampler->walker;
    uint64_t period_ns = walker->recording->profile.period_ns;
    struct thread thread = {.id = watched->id};
    struct sample sample = {.pid = walker->process->pid, .tid = thread.id, .source = TICKS_PTRACE};
    struct thread_times before = {0};

    proc_read_thread_times(times_file, &before);

    enum stop_result result = process_stop_thread(walker->process, &thread, problem);
    uint64_t stopped_ns = clock_ns(CLOCK_MONOTONIC);

    if (result == STOP_DONE)
        sample.periods = periods_to_charge(watched, period_ns, times_file, before);
    if (sample.periods > 0)
        remote_walk(walker, &thread, &sample);
    process_resume_threads(walker->process);

    if (sample.periods > 0) {
        uint64_t cost_ns = clock_ns(CLOCK_MONOTONIC) - stopped_ns;

        watched->pause_end_ns = stopped_ns + walk_interval_ns(&watched->last_cost_ns, cost_ns);
        sample.follows_pause = watched->has_paused;
        watched->has_paused = false;
    }
    if (sample.periods > 0 && remote_walk_is_sound(walker)) {
        watched->charged_ns += sample.periods * period_ns;
        recording_add(walker->recording, &sample);
    }
    return result != STOP_REFUSED;
}

static bool look_at(struct ptrace_sampler *sampler, struct watched_thread *thread,
                    struct problem *problem)
{
    struct program *process = sampler->walker.process;

    if (clock_ns(CLOCK_MONOTONIC) < thread->pause_end_ns) {
        thread->has_paused = true;
        return true;
    }
    if (proc_thread_state(process->pid, thread->id) != 'R')
        return true;
    thread->seen_running_ns = clock_ns(CLOCK_MONOTONIC);

    int times_file = proc_open_of_thread(process->pid, thread->id, "schedstat");
    if (times_file < 0)
        return !proc_thread_state(process->pid, thread->id) ||
               fail(problem, "the kernel does not tell its threads' CPU time; it needs "
                             "CONFIG_SCHED_INFO");

    bool is_allowed = sample_thread(sampler, thread, times_file, problem);

    close(times_file);
    return is_allowed;
}

bool ptrace_sampler_tick(struct ptrace_sampler *sampler, struct problem *problem)
{
    uint64_t now = clock_ns(CLOCK_MONOTONIC);
    size_t groups = 1 + sampler->threads.count / DORMANT_PER_TICK;
    size_t group = sampler->ticks++ % groups;
    bool is_allowed = true;
    sigset_t suspension;
    sigset_t mask;

    /* Ctrl-Z would leave a thread stopped for as long as we are. */
    sigemptyset(&suspension);
    sigaddset(&suspension, SIGTSTP);
    sigprocmask(SIG_BLOCK, &suspension, &mask);
    /* A thread that was too slow to stop at an earlier tick may have stopped since. */
    process_resume_threads(sampler->walker.process);
    for (size_t i = 0; i < sampler->threads.count && is_allowed; i++) {
        struct watched_thread *thread = &sampler->threads.items[i];

        if (now - thread->seen_running_ns < DORMANT_NS || i % groups == group)
            is_allowed = look_at(sampler, thread, problem);
    }
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return is_allowed;
}
