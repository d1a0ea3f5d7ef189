/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Preloaded into any program: at each tick of its CPU time, walks the stack with the reader and
 * with libunwind, and compares every PC and stack pointer. Prints the counts at exit.
 */
#define UNW_LOCAL_ONLY
#include <libunwind.h>
#include <sframe-coro.h>
#include <signal.h>
#include <stdio.h>
#include <sys/time.h>

static unsigned long traces;
static unsigned long frames;
static unsigned long frames_by_sframe;
static unsigned long differences;
static uint64_t differing_pc;

static bool agrees(void *context)
{
    const struct sframe_coro_options native = {.size = sizeof native,
                                               .flags = SFRAME_CORO_NO_SPLICE};
    struct sframe_coro_cursor ours;
    struct sframe_coro_frame frame = {.size = sizeof frame};
    unw_cursor_t theirs;

    sframe_coro_start_context(&ours, &native, context);
    unw_init_local2(&theirs, context, UNW_INIT_SIGNAL_FRAME);
    do {
        unw_word_t pc;
        unw_word_t sp;

        unw_get_reg(&theirs, UNW_REG_IP, &pc);
        unw_get_reg(&theirs, UNW_REG_SP, &sp);
        if (!sframe_coro_next(&ours, &frame) || frame.pc != pc || frame.sp != sp)
            return false;
        frames++;
        frames_by_sframe += frame.method == SFRAME_CORO_METHOD_SFRAME;
    } while (unw_step(&theirs) > 0);
    return !sframe_coro_next(&ours, &frame);
}

static void on_tick(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)info;
    traces++;
    if (!agrees(context)) {
        differences++;
        differing_pc = ((ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    }
}

__attribute__((constructor)) static void start(void)
{
    const struct sigaction action = {.sa_sigaction = on_tick, .sa_flags = SA_SIGINFO | SA_RESTART};
    const struct itimerval period = {.it_interval.tv_usec = 1000, .it_value.tv_usec = 1000};

    sigaction(SIGPROF, &action, NULL);
    setitimer(ITIMER_PROF, &period, NULL);
}

__attribute__((destructor)) static void report(void)
{
    signal(SIGPROF, SIG_IGN);
    fprintf(stderr, "traces: %lu\nframes: %lu\nby-sframe: %lu\ndifferences: %lu (last at %#lx)\n",
            traces, frames, frames_by_sframe, differences, differing_pc);
}
