/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Times a trace of 32 native frames, by each tracer. Given an argument, by frame pointers alone. */
#include "paths.h"
#include "timing.h"

#define UNW_LOCAL_ONLY
#include <dlfcn.h>
#include <libunwind.h>
#include <math.h>
#include <pthread.h>
#include <sframe-coro.h>
#include <string.h>

enum {
    FRAMES = 32,
    ROOM = 128,
    PATH_COUNT = 4096,
    ROUND_NS = 2000000,
};

typedef int tracer(void **pcs, int max);

struct job {
    tracer *trace;
    int repeats;
    int count;
    void *pcs[ROOM];
    double ns;
};

static struct path paths[PATH_COUNT];

static int no_trace(void **pcs, int max)
{
    (void)pcs;
    return max;
}

/* The C library keeps no frame pointer, so the walk ends by count. */
static int walk_frame_pointers(void **pcs, int max)
{
    void **frame = __builtin_frame_address(0);
    int count = 0;

    for (; count < max && count < FRAMES - 2; frame = frame[0])
        pcs[count++] = frame[1];
    return count;
}

static int walk_cursor(void **pcs, int max)
{
    struct sframe_coro_cursor cursor;
    struct sframe_coro_frame frame = {.size = sizeof frame};
    int count = 0;

    sframe_coro_start(&cursor, NULL);
    sframe_coro_next(&cursor, &frame);
    while (count < max && sframe_coro_next(&cursor, &frame))
        pcs[count++] = (void *)frame.pc;
    return count;
}

static int trace_once(void *data)
{
    struct job *job = data;
    double start = now_ns();

    job->count = job->trace(job->pcs, ROOM);
    job->ns += now_ns() - start;
    return 0;
}

static int trace_repeatedly(void *data)
{
    struct job *job = data;
    double start = now_ns();

    for (int repeat = 0; repeat < job->repeats; repeat++)
        job->count = job->trace(job->pcs, ROOM);
    job->ns = (now_ns() - start) / job->repeats;
    return 0;
}

/* How long a path makes the whole stack FRAMES deep, for a function called where this one is. */
__attribute__((noinline)) static int path_length(void)
{
    void *pcs[ROOM];

    return FRAMES - 1 - sframe_coro_backtrace(pcs, ROOM);
}

__attribute__((noinline)) static double time_one_stack(struct job *job, int length)
{
    double best = INFINITY;

    job->repeats = 100;
    for (int round = 0; round < ROUNDS; round++) {
        descend(&paths[0], length, trace_repeatedly, job);
        best = least(best, job->ns);
        job->repeats = (int)(ROUND_NS / best);
    }
    return best;
}

/* The time that reading the clock takes is measured too, and taken off. */
__attribute__((noinline)) static double time_random_paths(struct job *job, int length)
{
    struct job idle = {.trace = no_trace};
    double best[2] = {INFINITY, INFINITY};

    for (int round = 0; round < 2 * ROUNDS; round++) {
        struct job *turn = round % 2 ? job : &idle;

        turn->ns = 0;
        for (int path = 0; path < PATH_COUNT; path++)
            descend(&paths[path], length, trace_once, turn);
        best[round % 2] = least(best[round % 2], turn->ns / PATH_COUNT);
    }
    return best[1] - best[0];
}

static pthread_barrier_t barrier;

static void *time_on_thread(void *data)
{
    struct job *job = data;
    int length = path_length();

    pthread_barrier_wait(&barrier);
    job->ns = time_one_stack(job, length);
    return NULL;
}

/* The slowest thread's time. */
static double time_threads(int count)
{
    static struct {
        _Alignas(128) struct job job;
        pthread_t thread;
    } workers[2];
    double worst = 0;

    pthread_barrier_init(&barrier, NULL, count);
    for (int index = 0; index < count; index++) {
        workers[index].job.trace = sframe_coro_backtrace;
        pthread_create(&workers[index].thread, NULL, time_on_thread, &workers[index].job);
    }
    for (int index = 0; index < count; index++) {
        pthread_join(workers[index].thread, NULL);
        worst = fmax(worst, workers[index].job.ns);
    }
    pthread_barrier_destroy(&barrier);
    return worst;
}

static void require_agreement(const struct job *job, const struct job *reference)
{
    require(job->count == FRAMES, "a trace has 32 frames");
    require(memcmp(job->pcs, reference->pcs, FRAMES * sizeof(void *)) == 0, "the traces agree");
}

int main(int argc, char **argv)
{
    /* libunwind has a backtrace of its own, which would take the place of this one. */
    tracer *libc_backtrace = (tracer *)dlsym(dlopen("libc.so.6", RTLD_NOW), "backtrace");
    static const char *const names[] = {"sframe_coro_backtrace", "sframe_coro_next",
                                        "unw_backtrace", "backtrace"};
    static struct job jobs[4];
    volatile int job_count = 4; /* keeps the loops rolled, so that all trace the same stack */
    int length = path_length();
    unsigned seed = 1;

    for (int path = 0; path < PATH_COUNT; path++)
        choose_path(&paths[path], &seed);
    if (argc > 1 && strcmp(argv[1], "--frame-pointers") == 0) {
        jobs[0].trace = walk_frame_pointers;
        report("One stack, repeated", "frame pointers", time_one_stack(&jobs[0], length));
        report("Random paths", "frame pointers", time_random_paths(&jobs[0], length));
        return 0;
    }
    jobs[0].trace = sframe_coro_backtrace;
    jobs[1].trace = walk_cursor;
    jobs[2].trace = unw_backtrace;
    jobs[3].trace = libc_backtrace;
    for (int index = 0; index < job_count; index++) {
        report("One stack, repeated", names[index], time_one_stack(&jobs[index], length));
        require_agreement(&jobs[index], &jobs[0]);
    }
    for (int index = 0; index < job_count; index++) {
        report("Random paths", names[index], time_random_paths(&jobs[index], length));
        require_agreement(&jobs[index], &jobs[0]);
    }
    report("One stack, one thread", names[0], time_threads(1));
    report("One stack, two threads at once", names[0], time_threads(2));
    return 0;
}
