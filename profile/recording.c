/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Counts samples as they enter the profile, and gives the account at the end. */
#include "profile/recording.h"

#include <inttypes.h>
#include <stdio.h>
#include <sys/param.h>

#include "binary/lowering.h"
#include "hooks/markup/wording.h"
#include "profile/share.h"
#include "support/clock.h"
#include "support/diagnostic.h"

/* Start-up and exit are never sampled, so a small gap is no news. */
#define NOTABLE_GAP_NS (100 * NS_PER_MS)
#define NOTABLE_GAP_SHARE 0.1
/* Timers are late, so a rate a little below the one asked for has not been lowered. */
#define KEPT_RATE_SHARE 0.8

static const char *const source_names[TICK_SOURCE_COUNT] = {
    [TICKS_TASK_CLOCK] = "perf task clock",
    [TICKS_CPU_TIMER] = "thread CPU timer",
    [TICKS_PTRACE] = "ptrace from outside",
    [TICKS_BPF] = "BPF in the kernel",
};

static const struct {
    const char *name_and_bias;
    const char *cause_of_gaps;
} samplers[] = {
    [SAMPLER_BPF] = {NULL,
                     "threads and processes that use less than one period escape the sampler, "
                     "unless you add -a"},
    [SAMPLER_SIGNAL] = {"signal, which times system calls coarsely and cannot see into them",
                        "threads and processes that are short-lived or block SIGURG escape the "
                        "sampler"},
    [SAMPLER_PTRACE] =
        {"ptrace, which slows the process and gives system calls too much of its time",
         "threads that are short-lived, or run in short bursts, escape the sampler"},
};

void recording_add(struct recording *recording, const struct sample *sample)
{
    profile_add_samples(&recording->profile, sample, 1, sample->periods);
    recording->samples++;
    recording->periods += sample->periods;
    recording->samples_after_pause += sample->follows_pause != 0;
    recording->by_source[sample->source]++;
    if (sample->trace_end == SAMPLE_END_NOT_LOADED || sframe_coro_end_is_loss(sample->trace_end))
        recording->short_stacks[sample->trace_end]++;
    if (sframe_coro_end_is_loss(sample->splice_end))
        recording->short_splices[sample->splice_end]++;
}

static void report_ticks(const struct recording *recording)
{
    bool is_empty = true;

    fputs("  ticks: ", stderr);
    for (size_t source = 0; source < TICK_SOURCE_COUNT; source++) {
        if (recording->by_source[source] == 0)
            continue;
        fprintf(stderr, "%s%" PRIu64 " %s", is_empty ? "" : ", ", recording->by_source[source],
                source_names[source]);
        is_empty = false;
    }
    fputs(is_empty ? "none\n" : "\n", stderr);
}

/* A line for each reason. `counts` is by enum sframe_coro_end. */
static void report_losses(const char *label, const uint64_t counts[UINT8_MAX + 1])
{
    bool is_empty = true;

    for (uint32_t end = 0; end <= UINT8_MAX; end++) {
        if (counts[end] == 0)
            continue;
        fprintf(stderr, "  %s: %" PRIu64 " (%s)\n", label, counts[end],
                end == SAMPLE_END_NOT_LOADED ? "the file's tables were not loaded yet"
                                             : loss_reason(end));
        is_empty = false;
    }
    if (is_empty)
        fprintf(stderr, "  %s: none\n", label);
}

static void report_rate(const struct recording *recording)
{
    double asked = (double)NS_PER_SECOND / recording->profile.period_ns;

    fprintf(stderr, "  rate: %.0f Hz reached, %.0f Hz asked\n",
            recording->periods ? asked * recording->samples / recording->periods : 0, asked);
    if (recording->samples_after_pause > (1 - KEPT_RATE_SHARE) * recording->samples)
        fprintf(stderr,
                "  the rate was lowered to keep the sampler to %d%% of the time; samples weigh "
                "more, and no time is lost\n",
                100 / WALK_SHARE);
    fprintf(stderr, "  CPU time: %.3f s sampled", recording->periods / asked);
    if (recording->used_ns)
        fprintf(stderr, ", %.3f s used", (double)recording->used_ns / NS_PER_SECOND);
    fputc('\n', stderr);
}

static void report_filter(const struct recording *recording)
{
    if (recording->filtered_periods == 0)
        return;
    fprintf(stderr, "  left out by --focus and --ignore: %.2f%% of the time\n",
            100.0 * recording->filtered_periods / recording->periods);
}

static void warn_of_gaps(const struct recording *recording)
{
    uint64_t sampled_ns = recording->periods * recording->profile.period_ns;
    uint64_t gap_ns = recording->used_ns > sampled_ns ? recording->used_ns - sampled_ns : 0;

    if (recording->lost_samples > 0)
        report_warning(NULL,
                       "samples came faster than they were collected; lower the rate with -F");
    else if (recording->samples == 0 && gap_ns < NOTABLE_GAP_NS)
        report_warning(NULL, "the profile is empty; only time on a CPU is sampled, not waiting; "
                             "for that, add --wait");
    else if (gap_ns >= NOTABLE_GAP_NS && gap_ns > NOTABLE_GAP_SHARE * recording->used_ns)
        report_warning(NULL, "%.0f%% of the CPU time is not in the profile; %s",
                       100.0 * gap_ns / recording->used_ns,
                       samplers[recording->sampler].cause_of_gaps);
    VECTOR_FOR_EACH (file, &recording->files_left_out)
        report_warning((*file)->path, "stacks end in it, because the kernel had no room for its "
                                      "tables; raise --table-memory");
}

static void warn_of_missing_stacks(const struct recording *recording)
{
    if (recording->samples > 0 && recording->profile.stacks.count == 0)
        report_warning(NULL, "the profile is empty; --focus and --ignore leave no stack");
    VECTOR_FOR_EACH (file, &recording->profile.modules) {
        if ((*file)->problem)
            report_warning((*file)->path, "%s; its frames have no names", (*file)->problem);
    }
}

static bool has_sampled_coroutine(const struct profile *profile, unsigned module)
{
    VECTOR_FOR_EACH (location, &profile->locations) {
        if (location->frame.module == module &&
            is_body_name(profile_text(profile, VECTOR_LAST(&location->calls)->symbol)))
            return true;
    }
    return false;
}

/* Without a table no splice begins, so none is counted as ending early. */
static void warn_of_missing_tables(const struct profile *profile)
{
    for (size_t i = 0; i < profile->modules.count; i++) {
        const struct object_file *file = profile->modules.items[i];

        if (file->image.elf && !object_file_has_coro_table(file) &&
            has_sampled_coroutine(profile, i + 1))
            report_warning(file->path, "its coroutines have no awaiters in the profile; link it "
                                       "with $(sframe-coro flags), or run sframe-coro annotate");
    }
}

/* Returns whether it is notably below the rate that was asked for. */
static bool report_wait_rate(struct wait_rate rate, double asked, const char *tasks)
{
    if (rate.readings == 0)
        return false;

    double reached = (double)rate.readings * NS_PER_SECOND / rate.covered_ns;

    fprintf(stderr, "%.3g Hz for tasks that %s, ", reached, tasks);
    return reached < KEPT_RATE_SHARE * asked;
}

static void report_waits(const struct recording *recording)
{
    const struct wait_account *waits = &recording->waits;
    double asked = (double)NS_PER_SECOND / recording->profile.period_ns;
    double seconds = recording->periods / asked;
    double duration = (double)recording->profile.duration_ns / NS_PER_SECOND;
    double shown = (recording->periods - recording->filtered_periods) / asked;
    double used = (double)(recording->used_ns + waits->twice_counted_ns) / NS_PER_SECOND;

    fputs("  rate: ", stderr);

    bool is_lowered = report_wait_rate(waits->changing, asked, "keep changing");

    is_lowered |= report_wait_rate(waits->steady, asked, "wait long");
    fprintf(stderr, "%.0f Hz asked\n", asked);
    if (is_lowered)
        fputs("  the rate was lowered to spare the program; samples weigh more, and no time is "
              "lost\n",
              stderr);
    fprintf(stderr, "  waiting time: %.3f s in %.3f s, or %.1f tasks on average\n", seconds,
            duration, seconds / duration);
    if (waits->unreachable_ns > 0)
        fprintf(stderr, "  left out as ended: %.3f s of tasks that nothing points to\n",
                (double)waits->unreachable_ns / NS_PER_SECOND);
    report_filter(recording);
    report_losses("stacks that may lack awaiters", recording->short_stacks);
    if (waits->unconfirmed_periods > NOTABLE_GAP_SHARE * recording->periods)
        report_warning(
            NULL,
            "%.0f%% of the time is that of tasks in a pool or an unknown allocator; some of them "
            "may have ended, if it leaves freed memory as it was",
            100 * waits->unconfirmed_periods / recording->periods);
    if (shown > 0 && used > NOTABLE_GAP_SHARE * shown)
        report_warning(
            NULL,
            "up to %.0f%% of the profile may be at the wrong place, since a running task can count "
            "at the co_await where it last waited; to see where tasks run, record without --wait",
            100 * used / MAX(shown, used));
    if (recording->samples == 0 && waits->has_tables)
        report_warning(NULL,
                       "the profile is empty; no suspended coroutine or parked fiber was seen");
    else if (recording->samples == 0)
        report_warning(NULL, "the profile is empty; neither the program nor a library has a "
                             ".sframe_coro table, so no task can be found; "
                             "build with $(sframe-coro flags)");
    warn_of_missing_stacks(recording);
}

void recording_report(const struct recording *recording, const char *output)
{
    fprintf(stderr, PACKAGE_NAME ": %s: %" PRIu64 " samples taken, %" PRIu64 " lost\n", output,
            recording->samples, recording->lost_samples);
    if (recording->profile.is_of_waits) {
        report_waits(recording);
        return;
    }
    if (recording->why_not_bpf.text[0])
        fprintf(stderr, "  sampler: %s; %s\n", samplers[recording->sampler].name_and_bias,
                recording->why_not_bpf.text);
    report_ticks(recording);
    report_rate(recording);
    report_filter(recording);
    report_losses("stacks that ended early", recording->short_stacks);
    if (recording->splices)
        report_losses("stacks that may lack awaiters", recording->short_splices);
    warn_of_gaps(recording);
    warn_of_missing_stacks(recording);
    if (recording->splices)
        warn_of_missing_tables(&recording->profile);
}
