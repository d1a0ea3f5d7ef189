/* probe() writes a trace to standard output, in the way that SCENARIO names. */
#include <errno.h>
#include <pthread.h>
#include <sframe-coro-hooks.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    THREADS = 4,
    TRACES_EACH = 50,
    MAX_FRAMES = 64,
};

static void check(bool condition)
{
    if (!condition)
        abort();
}

static void write_interrupted(int number, siginfo_t *info, void *context)
{
    (void)number, (void)info;
    check(sframe_coro_write_trace(STDOUT_FILENO, context) == 0);
}

static void *write_many(void *unused)
{
    for (int i = 0; i < TRACES_EACH; i++)
        sframe_coro_write_trace(STDOUT_FILENO, NULL);
    return unused;
}

static void write_in_threads(void)
{
    pthread_t threads[THREADS];

    for (int i = 0; i < THREADS; i++)
        pthread_create(&threads[i], NULL, write_many, NULL);
    for (int i = 0; i < THREADS; i++)
        pthread_join(threads[i], NULL);
}

static void print_stored(void)
{
    struct sframe_coro_cursor cursor;
    uint64_t pcs[MAX_FRAMES];
    uint8_t marks[MAX_FRAMES];

    sframe_coro_start(&cursor, NULL);

    int count = sframe_coro_collect(&cursor, pcs, marks, MAX_FRAMES);

    check(sframe_coro_print_trace(STDOUT_FILENO, pcs, marks, count) == 0);
}

static void print_unnoticed(void)
{
    int free_descriptor = dup(STDIN_FILENO);

    close(free_descriptor);
    signal(SIGCHLD, _Exit);
    pthread_atfork(abort, abort, abort);
    errno = EDOM;
    check(sframe_coro_print_trace(STDOUT_FILENO, NULL, NULL, 0) == 0 && errno == EDOM);
    check(waitpid(-1, NULL, WNOHANG | __WALL) < 0 && dup(STDIN_FILENO) == free_descriptor);
    check(sframe_coro_print_trace(-1, NULL, NULL, 0) == EBADF);
    check(sframe_coro_write_trace(-1, NULL) == EBADF);
}

void probe(void)
{
    const char *scenario = getenv("SCENARIO");

    if (strcmp(scenario, "write") == 0 || strcmp(scenario, "write_and_wait") == 0)
        sframe_coro_write_trace(STDOUT_FILENO, NULL);
    if (strcmp(scenario, "in_handler") == 0) {
        sigaction(SIGUSR1,
                  &(struct sigaction){.sa_sigaction = write_interrupted, .sa_flags = SA_SIGINFO},
                  NULL);
        raise(SIGUSR1);
    }
    if (strcmp(scenario, "threads") == 0)
        write_in_threads();
    if (strcmp(scenario, "stored") == 0)
        print_stored();
    if (strcmp(scenario, "deleted") == 0)
        check(unlink(program_invocation_name) == 0);
    if (strcmp(scenario, "print") == 0 || strcmp(scenario, "deleted") == 0)
        print_unnoticed();
    if (strcmp(scenario, "write_and_wait") == 0) {
        dprintf(STDOUT_FILENO, "ready\n");
        pause();
    }
}
