/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Not OpenMP: its threads spin while they wait, and a link runs beside the rest of a build. */
#include "support/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/param.h>

enum {
    MIN_ITEMS_PER_THREAD = 16,
    CACHE_LINE_SIZE = 64,
};

/*
 * Neighbours share what a thread has cached. So each thread takes a slice of its own from the
 * front, and then helps with the others from the back.
 */
struct slice {
    _Alignas(CACHE_LINE_SIZE) atomic_long unclaimed;
    atomic_size_t front;
    atomic_size_t back;
};

struct job {
    struct slice slices[MAX_THREADS];
    size_t slice_count;
    atomic_size_t helper_count;
    void (*work)(size_t position, void *context);
    void *context;
};

static _Thread_local size_t thread_number;

size_t parallel_thread(void)
{
    return thread_number;
}

static void take_items(struct job *job)
{
    for (size_t i = 0; i < job->slice_count; i++) {
        struct slice *slice = &job->slices[(thread_number + i) % job->slice_count];

        while (slice->unclaimed-- > 0)
            job->work(i == 0 ? slice->front++ : --slice->back, job->context);
    }
}

static void *help(void *argument)
{
    struct job *job = argument;

    thread_number = ++job->helper_count;
    take_items(job);
    return NULL;
}

static size_t threads_for(size_t count)
{
    cpu_set_t processors;
    size_t threads =
        sched_getaffinity(0, sizeof processors, &processors) ? 1 : CPU_COUNT(&processors);

    threads = MIN(threads, count / MIN_ITEMS_PER_THREAD);
    return threads ? MIN(threads, MAX_THREADS) : 1;
}

void parallel_for(size_t count, void (*work)(size_t position, void *context), void *context)
{
    struct job job = {.slice_count = threads_for(count), .work = work, .context = context};
    pthread_t helpers[MAX_THREADS - 1];
    size_t started = 0;

    for (size_t i = 0; i < job.slice_count; i++) {
        struct slice *slice = &job.slices[i];

        slice->front = count * i / job.slice_count;
        slice->back = count * (i + 1) / job.slice_count;
        slice->unclaimed = (long)(slice->back - slice->front);
    }
    while (started + 1 < job.slice_count &&
           pthread_create(&helpers[started], NULL, help, &job) == 0)
        started++;
    take_items(&job);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}
