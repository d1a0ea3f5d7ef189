/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Two clocks tick for each thread, and neither interrupts a blocking call.
 *
 * The perf task clock is precise, but signals only in user code; each of its ticks stands for one
 * period. The thread's CPU timer fires only at the scheduler's tick, but also on the way out of the
 * kernel; there it stands for all the time that the task clock has missed. So time in a system call
 * is charged to its caller and not to whatever computes next. Without perf events the timer stands
 * for everything.
 */
#include "profile/signal/preload/ticks.h"

#include <fcntl.h>
#include <linux/perf_event.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "support/clock.h"

enum {
    TIMER_MARK = 0x5fc0,
    /* Beside the task clock, the timer only has to find where the kernel's time goes. */
    TIMER_BESIDE_TASK_CLOCK_NS = 10 * 1000 * 1000,
    /* A task clock that is silent for so many periods shows a thread deep in page faults. */
    SILENT_PERIODS = 4,
    /* Missed time that no system call has claimed by then goes to the code at hand. */
    UNCLAIMED_PERIODS = 20,
};

/* The mapping keeps the event alive, so the program sees no descriptor and cannot close it. */
static void *open_task_clock(uint64_t period_ns)
{
    struct perf_event_attr event = {
        .size = sizeof event,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = period_ns,
        .exclude_kernel = true,
        .exclude_hv = true,
    };
    int descriptor = syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
    if (descriptor < 0)
        return NULL;

    struct f_owner_ex owner = {.type = F_OWNER_TID, .pid = gettid()};
    void *mapping = MAP_FAILED;

    if (fcntl(descriptor, F_SETOWN_EX, &owner) == 0 &&
        fcntl(descriptor, F_SETSIG, TICK_SIGNAL) == 0 && fcntl(descriptor, F_SETFL, O_ASYNC) == 0)
        mapping = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, descriptor, 0);
    /* Not close(), at which the thread could be cancelled. */
    syscall(SYS_close, descriptor);
    return mapping == MAP_FAILED ? NULL : mapping;
}

/* By system calls, since the C library does not promise that its timers are signal-safe. */
static bool start_timer(int *timer, uint64_t interval_ns)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID,
        .sigev_signo = TICK_SIGNAL,
        .sigev_value.sival_int = TIMER_MARK,
        ._sigev_un._tid = gettid(),
    };
    struct itimerspec schedule = {
        .it_value = timespec_from_ns(interval_ns),
        .it_interval = timespec_from_ns(interval_ns),
    };

    if (syscall(SYS_timer_create, CLOCK_THREAD_CPUTIME_ID, &event, timer) != 0)
        return false;
    syscall(SYS_timer_settime, *timer, 0, &schedule, NULL);
    return true;
}

void ticks_start(struct ticks *ticks, uint64_t period_ns)
{
    uint64_t now = clock_ns(CLOCK_THREAD_CPUTIME_ID);

    *ticks = (struct ticks){.period_ns = period_ns, .charged_ns = now, .last_signal_ns = now};
    ticks->task_clock = open_task_clock(period_ns);

    uint64_t interval = ticks->task_clock ? MAX(period_ns, TIMER_BESIDE_TASK_CLOCK_NS) : period_ns;
    ticks->has_timer = start_timer(&ticks->timer, interval);
}

void ticks_stop(struct ticks *ticks)
{
    if (ticks->task_clock)
        munmap(ticks->task_clock, getpagesize());
    if (ticks->has_timer)
        syscall(SYS_timer_delete, ticks->timer);
    *ticks = (struct ticks){0};
}

enum tick_source ticks_source(const struct ticks *ticks)
{
    return ticks->task_clock ? TICKS_TASK_CLOCK : TICKS_CPU_TIMER;
}

/* A socket's urgent data comes with SI_KERNEL, and kill() with SI_USER or SI_TKILL. */
bool is_tick(const siginfo_t *signal)
{
    if (signal->si_code == SI_TIMER)
        return signal->si_value.sival_int == TIMER_MARK;
    return signal->si_code == POLL_IN;
}

static bool follows_system_call(const ucontext_t *context)
{
#if defined __x86_64__
    /* The syscall instruction leaves its return address in rcx. */
    return context->uc_mcontext.gregs[REG_RCX] == context->uc_mcontext.gregs[REG_RIP];
#elif defined __aarch64__
    const uint32_t svc_0 = 0xd4000001;
    const uint32_t *next = (const uint32_t *)context->uc_mcontext.pc;

    /* The page before this one may not be mapped. */
    return (uintptr_t)next % getpagesize() != 0 && next[-1] == svc_0;
#else
#error "the sampler does not know this architecture"
#endif
}

uint32_t ticks_charge(struct ticks *ticks, const siginfo_t *signal, const ucontext_t *context)
{
    if (ticks->period_ns == 0)
        return 0;

    uint64_t now = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    uint32_t due = periods_due(ticks->charged_ns, now, ticks->period_ns);

    if (signal->si_code != SI_TIMER) {
        ticks->last_signal_ns = now;
        due = MIN(due, 1 + ticks->passed);
    } else if (ticks->task_clock) {
        bool is_silent = now - ticks->last_signal_ns > SILENT_PERIODS * ticks->period_ns;

        if (!follows_system_call(context) && !is_silent && due < UNCLAIMED_PERIODS)
            return 0;
        /* The period under way belongs to the task clock's next tick. */
        due = due > 0 ? due - 1 : 0;
    }
    ticks->passed = 0;
    ticks->charged_ns += due * ticks->period_ns;
    return due;
}

void ticks_pass(struct ticks *ticks, const siginfo_t *signal)
{
    ticks->passed += signal->si_code != SI_TIMER;
}
