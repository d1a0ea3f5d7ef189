/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Each kind of reading is a job with its own share of a processor. A job works in short slices and
 * rests in proportion, so its rate falls as the process grows and its cost does not rise.
 */
#include "profile/wait/sampler.h"

#include <libiberty/libiberty.h>
#include <sys/param.h>

#include "inspect/process.h"
#include "profile/wait/blocked-threads.h"
#include "profile/wait/pages.h"
#include "profile/wait/parked-fibers.h"
#include "support/clock.h"

#define SLICE_NS (300 * NS_PER_US)
#define SURVEY_NS (20 * NS_PER_MS)
/* A first look at symbols or at a heap is dear, and must not hold the next one up for long. */
#define LONGEST_REST_NS (250 * NS_PER_MS)
#define LAST_LOOK_NS (3 * NS_PER_SECOND)
#define HURRIED_SHARE 0.5
/* While a scan keeps finding tasks in new places, it is all that sees them. */
#define FRUITFUL_SHARE 0.05
#define NOTABLE_GROWTH 1.25

enum {
    NOTABLE_GROWTH_BYTES = 16 << 20
};

enum job_kind {
    JOB_REFRESH,
    JOB_CHANGING,
    JOB_STEADY,
    JOB_EVERYTHING,
    JOB_LIKELY,
    JOB_AUDIT,
    JOB_THREADS,
    JOB_FIBER_SURVEY,
    JOB_FIBERS,
    JOB_COUNT,
};

struct job {
    uint64_t due_ns;
    uint64_t round_started_ns; /* or 0 between rounds */
    unsigned hurried_rounds;
};

struct wait_sampler {
    struct wait_target target;
    struct page_watch pages;
    struct thread_watch threads;
    struct fiber_watch fibers;
    struct job jobs[JOB_COUNT];
    bool is_gone;
    uint64_t known_size; /* of its memory, when a scan was last hurried */
    unsigned seed;
};

static void settle(struct wait_sampler *sampler)
{
    watch_settle(&sampler->pages);
    thread_watch_settle(&sampler->threads);
    fiber_watch_settle(&sampler->fibers);
}

/* Until all of memory has been scanned, tasks are missing; so that is done quickly. */
static void notice_growth(struct wait_sampler *sampler)
{
    struct job *scan = &sampler->jobs[JOB_EVERYTHING];
    uint64_t size = process_memory_size(sampler->target.process);

    if (sampler->known_size == 0 ||
        (double)size > NOTABLE_GROWTH * (double)sampler->known_size + NOTABLE_GROWTH_BYTES) {
        sampler->known_size = size;
        *scan = (struct job){0, scan->round_started_ns, scan->round_started_ns ? 2 : 1};
    }
}

static bool refresh(struct wait_sampler *sampler)
{
    uint64_t began_ns = target_now(&sampler->target);
    enum target_state state = target_refresh(&sampler->target);

    sampler->is_gone = state == TARGET_GONE;
    if (state == TARGET_REPLACED) {
        settle(sampler);
        sampler->target.started_ns = began_ns;
        sampler->known_size = 0;
    }
    if (!sampler->is_gone && sampler->target.finder.has_table) {
        sampler->target.tally->recording->waits.has_tables = true;
        notice_growth(sampler);
    }
    return false;
}

static bool has_coroutines(const struct wait_sampler *sampler)
{
    return sampler->target.finder.coroutines.count > 0;
}

static bool read_changing(struct wait_sampler *sampler)
{
    return watch_changing_pages(&sampler->pages);
}

static bool read_steady(struct wait_sampler *sampler)
{
    return watch_steady_pages(&sampler->pages);
}

static bool scan_likely(struct wait_sampler *sampler)
{
    return has_coroutines(sampler) && watch_scan_likely_places(&sampler->pages);
}

static bool scan_everything(struct wait_sampler *sampler)
{
    if (has_coroutines(sampler) && watch_scan_everything(&sampler->pages))
        return true;
    /* The next reading tells which of the pages that were found are changing. */
    if (sampler->jobs[JOB_EVERYTHING].hurried_rounds == 1) {
        sampler->jobs[JOB_STEADY] = (struct job){.hurried_rounds = 2};
        sampler->jobs[JOB_AUDIT].due_ns = 0;
    }
    return false;
}

static bool audit(struct wait_sampler *sampler)
{
    watch_audit(&sampler->pages);
    return false;
}

static bool sample_threads(struct wait_sampler *sampler)
{
    return watch_blocked_threads(&sampler->threads);
}

static bool survey_fibers(struct wait_sampler *sampler)
{
    fiber_watch_survey(&sampler->fibers);
    return false;
}

static bool sample_fibers(struct wait_sampler *sampler)
{
    fiber_watch_sample(&sampler->fibers);
    return false;
}

static const struct job_type {
    bool (*step)(struct wait_sampler *sampler); /* false at the end of a round */
    double share;                               /* of a processor */
    bool keeps_rate;                            /* a round for each period, if the share allows */
    bool is_one_piece;                          /* one step is a round, however long it takes */
} job_types[JOB_COUNT] = {
    [JOB_REFRESH] = {refresh, .share = 0.005},
    [JOB_CHANGING] = {read_changing, .share = 0.02, .keeps_rate = true},
    [JOB_STEADY] = {read_steady, .share = 0.01, .keeps_rate = true},
    [JOB_EVERYTHING] = {scan_everything, .share = 0.01},
    [JOB_LIKELY] = {scan_likely, .share = 0.005},
    [JOB_AUDIT] = {audit, .share = 0.01, .is_one_piece = true},
    [JOB_THREADS] = {sample_threads, .share = 0.005},
    [JOB_FIBER_SURVEY] = {survey_fibers, .share = 0.02, .is_one_piece = true},
    [JOB_FIBERS] = {sample_fibers, .share = 0.03, .keeps_rate = true, .is_one_piece = true},
};

struct wait_sampler *wait_sampler_new(struct tally *tally, pid_t pid, struct problem *problem)
{
    /* Opening its files takes a while, and the first reading stands for that time too. */
    uint64_t began_ns = clock_ns(CLOCK_MONOTONIC);
    struct program *process = process_open(pid, NULL, tally->recording->symbolizer, problem);
    if (!process)
        return NULL;

    struct wait_sampler *sampler = XCNEW(struct wait_sampler);

    sampler->target = target_open(process, tally, began_ns);
    sampler->pages.target = &sampler->target;
    sampler->threads.target = &sampler->target;
    sampler->fibers.target = &sampler->target;
    sampler->jobs[JOB_FIBER_SURVEY].hurried_rounds = 2;
    return sampler;
}

bool wait_sampler_is_busy(const struct wait_sampler *sampler)
{
    return has_coroutines(sampler) || sampler->fibers.has_had_fibers;
}

/* From half to one and a half times as long, so as to keep step with no timer of the program's. */
static uint64_t jittered(struct wait_sampler *sampler, uint64_t ns)
{
    return ns / 2 + (uint64_t)((double)ns * rand_r(&sampler->seed) / RAND_MAX);
}

static uint64_t rest_after(const struct job *job, double share, uint64_t cost_ns)
{
    return (uint64_t)((double)cost_ns / (job->hurried_rounds ? HURRIED_SHARE : share)) - cost_ns;
}

/* Waking up is part of the cost, and the first job of each run bears it. */
static void run_slice(struct wait_sampler *sampler, enum job_kind kind, struct wait_budget *budget)
{
    const struct job_type *type = &job_types[kind];
    struct job *job = &sampler->jobs[kind];
    uint64_t started_ns = clock_ns(CLOCK_MONOTONIC);
    size_t discoveries = sampler->pages.discoveries;
    uint64_t now;
    bool goes_on;

    if (!job->round_started_ns)
        job->round_started_ns = started_ns;
    do {
        goes_on = type->step(sampler);
        now = clock_ns(CLOCK_MONOTONIC);
    } while (goes_on && now - started_ns < SLICE_NS);

    uint64_t used_ns = clock_ns(CLOCK_THREAD_CPUTIME_ID);
    double share = sampler->pages.discoveries > discoveries ? FRUITFUL_SHARE : type->share;
    uint64_t rest_ns =
        rest_after(job, share / (double)budget->sharers, used_ns - budget->charged_ns);

    budget->charged_ns = used_ns;
    job->due_ns =
        now + jittered(sampler, type->is_one_piece ? rest_ns : MIN(rest_ns, LONGEST_REST_NS));
    if (goes_on)
        return;

    uint64_t period_ns = sampler->target.tally->recording->profile.period_ns;
    uint64_t interval_ns = type->keeps_rate ? period_ns : MAX(period_ns, SURVEY_NS);
    uint64_t next_round_ns =
        job->round_started_ns + jittered(sampler, kind == JOB_REFRESH ? SURVEY_NS : interval_ns);

    job->due_ns = MAX(job->due_ns, next_round_ns);
    job->round_started_ns = 0;
    job->hurried_rounds -= job->hurried_rounds > 0;
}

/* Without anything to read, a job would only wake us. */
static bool has_work(const struct wait_sampler *sampler, enum job_kind kind)
{
    if (kind == JOB_CHANGING || kind == JOB_STEADY)
        return (kind == JOB_CHANGING ? sampler->pages.changing : sampler->pages.steady).pages.count;
    if (kind == JOB_THREADS)
        return has_coroutines(sampler);
    if (kind == JOB_AUDIT)
        return sampler->target.needs_audit && !sampler->jobs[JOB_EVERYTHING].hurried_rounds;
    return kind != JOB_FIBERS || sampler->fibers.excerpt.spans.count > 0;
}

uint64_t wait_sampler_run(struct wait_sampler *sampler, struct wait_budget *budget)
{
    uint64_t due_ns = UINT64_MAX;

    for (enum job_kind kind = 0; kind < JOB_COUNT && !sampler->is_gone; kind++) {
        if (has_work(sampler, kind) && sampler->jobs[kind].due_ns <= clock_ns(CLOCK_MONOTONIC))
            run_slice(sampler, kind, budget);
    }
    for (enum job_kind kind = 0; kind < JOB_COUNT; kind++) {
        if (has_work(sampler, kind))
            due_ns = MIN(due_ns, sampler->jobs[kind].due_ns);
    }
    return sampler->is_gone ? 0 : MAX(due_ns, 1);
}

/* Memory that the slow scan has not reached for a while may have gained tasks meanwhile. */
static void take_last_look(struct wait_sampler *sampler)
{
    uint64_t limit_ns = clock_ns(CLOCK_MONOTONIC) + LAST_LOOK_NS;

    refresh(sampler);
    /* The rest of the round that is under way, and then its beginning. */
    for (int rounds = 0; rounds < 2 && !sampler->is_gone;) {
        if (clock_ns(CLOCK_MONOTONIC) > limit_ns)
            return;
        rounds += !scan_everything(sampler);
    }
    if (!sampler->is_gone && sampler->target.needs_audit)
        audit(sampler);
}

void wait_sampler_finish(struct wait_sampler *sampler, uint64_t end_ns)
{
    sampler->target.end_ns = MAX(end_ns, sampler->target.started_ns);
    if (!sampler->is_gone)
        take_last_look(sampler);
    settle(sampler);
    target_close(&sampler->target);
    free(sampler);
}
