/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Not OpenMP: its threads spin while they wait, and a link runs beside the rest of a build. */
#include "support/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>

enum {
    MAX_THREADS = 4,
    MIN_ITEMS_PER_THREAD = 16,
};

struct job {
    atomic_size_t next;
    size_t count;
    void (*work)(size_t position, void *context);
    void *context;
};

static void *take_items(void *argument)
{
    struct job *job = argument;

    for (size_t position; (position = job->next++) < job->count;)
        job->work(position, job->context);
    return NULL;
}

void parallel_for(size_t count, void (*work)(size_t position, void *context), void *context)
{
    struct job job = {0, count, work, context};
    pthread_t helpers[MAX_THREADS - 1];
    cpu_set_t processors;
    size_t wanted =
        sched_getaffinity(0, sizeof processors, &processors) ? 1 : CPU_COUNT(&processors);
    size_t started = 0;

    if (wanted > count / MIN_ITEMS_PER_THREAD)
        wanted = count / MIN_ITEMS_PER_THREAD;
    while (started + 1 < wanted && started + 1 < MAX_THREADS &&
           pthread_create(&helpers[started], NULL, take_items, &job) == 0)
        started++;
    take_items(&job);
    while (started > 0)
        pthread_join(helpers[--started], NULL);
}
