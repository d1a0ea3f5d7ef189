/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Has each new thread report to the sampler before it runs the program's code. */
#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <threads.h>

#include "profile/signal/preload/interpose.h"
#include "profile/signal/preload/sampler.h"

DECLARE_NEXT(pthread_create);
DECLARE_NEXT(thrd_create);

struct start {
    void *(*posix_routine)(void *);
    thrd_start_t c11_routine;
    void *argument;
};

/* NULL if the thread is to start without us. */
static struct start *prepare_start(struct start start)
{
    struct start *copy = sampler_is_recording() ? malloc(sizeof *copy) : NULL;

    if (copy)
        *copy = start;
    return copy;
}

static struct start begin_thread(struct start *prepared)
{
    struct start start = *prepared;

    free(prepared);
    sampler_adopt_thread();
    errno = 0;
    return start;
}

/* Both end in a tail call, which leaves no frame of ours in the thread's traces. */
static void *run_posix_thread(void *prepared)
{
    struct start start = begin_thread(prepared);

    return start.posix_routine(start.argument);
}

static int run_c11_thread(void *prepared)
{
    struct start start = begin_thread(prepared);

    return start.c11_routine(start.argument);
}

int pthread_create(pthread_t *thread, const pthread_attr_t *attributes, void *(*routine)(void *),
                   void *argument)
{
    struct start *start =
        prepare_start((struct start){.posix_routine = routine, .argument = argument});
    if (!start)
        return NEXT(pthread_create)(thread, attributes, routine, argument);

    int error = NEXT(pthread_create)(thread, attributes, run_posix_thread, start);
    if (error != 0)
        free(start);
    return error;
}

int thrd_create(thrd_t *thread, thrd_start_t routine, void *argument)
{
    struct start *start =
        prepare_start((struct start){.c11_routine = routine, .argument = argument});
    if (!start)
        return NEXT(thrd_create)(thread, routine, argument);

    int result = NEXT(thrd_create)(thread, run_c11_thread, start);
    if (result != thrd_success)
        free(start);
    return result;
}
