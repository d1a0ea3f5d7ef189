/* SPDX-License-Identifier: MIT */
#include "hooks/crash/report.h"

#include <errno.h>
#include <setjmp.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "hooks/crash/signals.h"
#include "hooks/exceptions/current.h"
#include "hooks/markup/symbolizer.h"
#include "hooks/markup/trace.h"
#include "hooks/markup/wording.h"

enum {
    /* Of a longer trace, so many frames are shown at each end. */
    MAX_FRAMES = 512,
    FRAMES_AT_EACH_END = 50,
    /* Enough for two long traces, since a program that ran out of memory can map no more. */
    TEXT_SIZE = 128 * 1024,
    THREAD_NAME_SIZE = 16,
    STEP_SECONDS = 2,
};

static sigjmp_buf recovery;
static _Atomic pid_t recovering_thread;

static void put_cause(struct buffer *buffer, const struct crash *crash)
{
    sfc_put(buffer, "\n" PACKAGE_NAME ": ");
    sfc_put_escaped(buffer, program_invocation_short_name);
    sfc_put(buffer, " (process ");
    sfc_put_decimal(buffer, getpid());
    sfc_put(buffer, ") crashed: ");
    if (crash->is_in_terminate)
        sfc_put(buffer, "std::terminate was called");
    else
        sfc_put_signal(buffer, crash->signal, crash->stack_is_full);
    sfc_put(buffer, "\n");
}

struct exception_report {
    struct buffer *buffer;
    struct current_exception exception;
};

static void find_exception(struct exception_report *report)
{
    sfc_current_exception(&report->exception);
}

static void put_type_and_what(struct exception_report *report)
{
    const char *type = sfc_exception_type_name(&report->exception);

    sfc_put(report->buffer, "{{{symbol:_ZTS");
    sfc_put_escaped(report->buffer, type);
    sfc_put(report->buffer, "}}}");

    const char *what = sfc_exception_what(&report->exception);

    if (what) {
        sfc_put(report->buffer, ": ");
        sfc_put_escaped(report->buffer, what);
    }
}

static void put_throw(struct exception_report *report)
{
    const struct throw_trace *trace = report->exception.trace;

    if (!trace) {
        sfc_put(report->buffer, "\n    (the hooks did not see it thrown)\n");
        return;
    }
    sfc_put(report->buffer, "\nThrown at:\n");
    sfc_put_frames(report->buffer, trace->pcs, trace->marks, trace->count);
    sfc_put_loss(report->buffer, SPLICE_LOSS, trace->splice_end);
    sfc_put_loss(report->buffer, TRACE_LOSS, trace->trace_end);
}

/* Returns the kernel's ID of a timer that makes this thread fault, or -1. */
static int start_watchdog(void)
{
    struct sigevent event = {
        .sigev_notify = SIGEV_THREAD_ID,
        .sigev_signo = SIGBUS,
        ._sigev_un._tid = gettid(),
    };
    int timer = -1;

    syscall(SYS_timer_create, CLOCK_MONOTONIC, &event, &timer);
    syscall(SYS_timer_settime, timer, 0, &(struct itimerspec){.it_value.tv_sec = STEP_SECONDS},
            NULL);
    return timer;
}

/* The heap may be corrupt, and what() may need a lock that the crash has left taken. */
static bool survives(void (*step)(struct exception_report *), struct exception_report *report)
{
    volatile int watchdog = start_watchdog();
    volatile bool has_returned = false;

    if (sigsetjmp(recovery, true) == 0) {
        recovering_thread = gettid();
        step(report);
        has_returned = true;
    }
    syscall(SYS_timer_delete, watchdog);
    recovering_thread = 0;
    return has_returned;
}

static void put_exception(struct buffer *buffer, bool is_uncaught)
{
    struct exception_report report = {.buffer = buffer};

    if (!survives(find_exception, &report) || !report.exception.object)
        return;
    sfc_put(buffer, is_uncaught ? "\nUncaught exception " : "\nWhile handling exception ");
    if (!survives(put_type_and_what, &report))
        sfc_put(buffer, " (it cannot be read)");
    if (!survives(put_throw, &report))
        sfc_put(buffer, "\n    (its trace is damaged)\n");
}

void sfc_recover_report(void)
{
    if (recovering_thread == 0 || recovering_thread != gettid())
        return;
    recovering_thread = 0;
    siglongjmp(recovery, 1);
}

static size_t count_frames(struct sframe_coro_cursor cursor)
{
    struct sframe_coro_frame frame = {.size = sizeof frame};
    size_t count = 0;

    while (sframe_coro_next(&cursor, &frame))
        count++;
    return count;
}

static void put_thread(struct buffer *buffer, struct crash *crash)
{
    char name[THREAD_NAME_SIZE] = "";
    size_t count = count_frames(crash->trace);

    prctl(PR_GET_NAME, name);
    sfc_put(buffer, "\nThread ");
    sfc_put_decimal(buffer, gettid());
    sfc_put(buffer, " \"");
    sfc_put_escaped(buffer, name);
    sfc_put(buffer, "\"");
    if (crash->signal) {
        sfc_put(buffer, ", ");
        sfc_put_signal_name(buffer, crash->signal->si_signo);
    }
    sfc_put(buffer, ":\n");
    sfc_put_walk(buffer, &crash->trace, FRAMES_AT_EACH_END,
                 count > MAX_FRAMES ? count - 2 * FRAMES_AT_EACH_END : 0);
}

void sfc_write_report(struct crash *crash)
{
    static char text[TEXT_SIZE];
    struct buffer buffer = {
        .descriptor = STDERR_FILENO,
        .bytes = text,
        .capacity = sizeof text,
        .may_give_up = true,
    };

    put_cause(&buffer, crash);
    put_exception(&buffer, crash->is_in_terminate);
    put_thread(&buffer, crash);
    sfc_buffer_close_with_names(&buffer);
}
