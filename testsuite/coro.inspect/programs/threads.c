/*
 * Threads in the situations that make a process hard to stop. The argument picks one:
 * a number of idle threads, "churn", "headless", "vfork", "signals", "private" or "deep".
 */
#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "hang.h"

enum {
    DEEP_CALLS = 200000
};

static pthread_barrier_t started;
static volatile sig_atomic_t signals_taken;

static inline __attribute__((always_inline)) void wait_for_work(void)
{
    while (pause() != 0) { // @wait
    }
}

static void *idle(void *unused)
{
    prctl(PR_SET_NAME, "idle \"\n\xff");
    pthread_barrier_wait(&started);
    wait_for_work(); // @idle
    return unused;
}

static void *brief(void *unused)
{
    return unused;
}

static void start_idle_threads(int count)
{
    pthread_t thread;

    pthread_barrier_init(&started, NULL, count + 1);
    for (int i = 0; i < count; i++)
        pthread_create(&thread, NULL, idle, NULL);
    pthread_barrier_wait(&started);
}

static void churn(void)
{
    pthread_t thread;

    announce();
    while (pthread_create(&thread, NULL, brief, NULL) == 0)
        pthread_join(thread, NULL);
}

/* The parent sleeps uninterruptibly until the child has gone. */
static void block_in_vfork(void)
{
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    if (vfork() == 0) { // NOLINT(bugprone-unsafe-functions): blocking the parent is the point
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        hang();
    }
}

static void count_signal(int number)
{
    (void)number;
    signals_taken++;
}

/* Exits if a signal is ever lost. */
static void raise_signals(void)
{
    signal(SIGUSR1, count_signal);
    announce();
    do {
        signals_taken = 0;
        raise(SIGUSR1);
    } while (signals_taken == 1);
}

/* Tracing so many calls keeps the process stopped for a while. */
__attribute__((noinline)) static void descend(int calls) // NOLINT(misc-no-recursion)
{
    if (calls > 0)
        descend(calls - 1);
    else
        hang();
    __asm__ volatile("");
}

int main(int argc, char **argv)
{
    const char *mode = argc > 1 ? argv[1] : "0";

    if (strcmp(mode, "churn") == 0) {
        churn();
    } else if (strcmp(mode, "vfork") == 0) {
        block_in_vfork();
    } else if (strcmp(mode, "signals") == 0) {
        raise_signals();
    } else if (strcmp(mode, "headless") == 0) {
        start_idle_threads(1);
        announce();
        pthread_exit(NULL);
    } else {
        if (strcmp(mode, "deep") == 0)
            descend(DEEP_CALLS);
        if (strcmp(mode, "private") == 0)
            prctl(PR_SET_DUMPABLE, 0);
        start_idle_threads((int)strtol(mode, NULL, 10));
        hang(); // @main
    }
    return 1;
}
