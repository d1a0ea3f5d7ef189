/* Things that programs do and a profiler must bear. Usage: habits NAME [ARGUMENT...] */
#include <assert.h>
#include <dlfcn.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <threads.h>
#include <ucontext.h>
#include <unistd.h>

#include "burn.h"

#define OWN_FRAME __attribute__((noipa)) static
#define PART 0.2

static char **arguments;
static volatile sig_atomic_t signals_caught;

OWN_FRAME void compute(void)
{
    burn(PART);
}

OWN_FRAME void *in_posix_thread(void *unused)
{
    compute();
    return unused;
}

OWN_FRAME int in_c11_thread(void *unused)
{
    compute();
    return unused != NULL;
}

OWN_FRAME void one_thread(void)
{
    pthread_t thread;

    pthread_create(&thread, NULL, in_posix_thread, NULL);
    pthread_join(thread, NULL);
}

/* With every signal blocked, as a thread pool has it. */
OWN_FRAME void threads(void)
{
    pthread_t posix_thread;
    thrd_t c11_thread;
    sigset_t all;

    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, NULL);
    pthread_create(&posix_thread, NULL, in_posix_thread, NULL);
    thrd_create(&c11_thread, in_c11_thread, NULL);
    pthread_join(posix_thread, NULL);
    thrd_join(c11_thread, NULL);
}

OWN_FRAME void fork_then_exec(void)
{
    if (fork() == 0) {
        compute();
        execv(arguments[0], arguments);
        abort();
    }
    wait(NULL);
}

/* Each library is unloaded before the next, which tends to get its address. */
OWN_FRAME void load(void)
{
    for (char **path = arguments; *path; path++) {
        void *library = dlopen(*path, RTLD_NOW);
        void (*enter)(void) = dlsym(library, "enter");

        enter();
        dlclose(library);
    }
}

OWN_FRAME void daemonize(void)
{
    assert(dup(0) == 3);
    closefrom(3);
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    assert(chdir("/") == 0);
    compute();
}

static void count_signal(int number)
{
    signals_caught += number != 0;
}

OWN_FRAME void own_sigurg(void)
{
    struct sigaction old;

    sigaction(SIGURG, &(struct sigaction){.sa_handler = count_signal}, &old);
    assert(old.sa_handler == SIG_DFL);
    compute();
    raise(SIGURG);
    assert(signals_caught == 1);
}

OWN_FRAME void own_sigprof(void)
{
    assert(signal(SIGPROF, count_signal) == SIG_DFL);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_usec = 20000}, NULL);
    compute();
    assert(signals_caught == 1);
}

/* epoll_wait is never restarted, so any signal or stop in it would show. */
OWN_FRAME void block(void)
{
    int events = epoll_create1(0);

    for (int i = 0; i < 400; i++) {
        burn(0.0003);
        assert(epoll_wait(events, &(struct epoll_event){0}, 1, 1) == 0);
        assert(usleep(100) == 0);
    }
}

OWN_FRAME void in_kernel(double seconds)
{
    static char buffer[1 << 20];
    int zeros = open("/dev/zero", O_RDONLY);

    for (double end = thread_seconds() + seconds; thread_seconds() < end;)
        assert(read(zeros, buffer, sizeof buffer) > 0);
    close(zeros);
}

OWN_FRAME void system_calls(void)
{
    in_kernel(2 * PART);
    compute();
}

/* Too small for a signal's frame, and with nothing mapped below it. */
OWN_FRAME void small_fiber(void)
{
    static ucontext_t home;
    static ucontext_t fiber;
    size_t page = getpagesize();
    char *memory = mmap(NULL, 2 * page, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    mprotect(memory + page, page, PROT_READ | PROT_WRITE);
    thread_seconds();
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = memory + page, .ss_size = 512};
    fiber.uc_link = &home;
    makecontext(&fiber, compute, 0);
    swapcontext(&home, &fiber);
}

OWN_FRAME void descend(int depth)
{
    if (depth == 0)
        compute();
    else
        descend(depth - 1);
}

OWN_FRAME void recurse(void)
{
    descend(atoi(arguments[0]));
}

OWN_FRAME void die(void)
{
    compute();
    raise(atoi(arguments[0]));
}

/* Computes, says so, and waits for the end of its input or for a signal. */
OWN_FRAME void linger(void)
{
    compute();
    printf("%d\n", getpid());
    fflush(stdout);
    getchar();
}

/* Says when it has had a SIGTERM, and how many it has had by the end of its input. */
OWN_FRAME void count_terms(void)
{
    signal(SIGTERM, count_signal);
    puts("ready");
    fflush(stdout);
    while (signals_caught == 0)
        usleep(1000);
    puts("caught");
    fflush(stdout);
    getchar();
    printf("%d in all\n", signals_caught);
}

OWN_FRAME void spin(void)
{
    puts("ready");
    fflush(stdout);
    burn(atof(arguments[0]));
}

int main(int argc, char **argv)
{
#define HABIT(name) {#name, name}
    static const struct {
        const char *name;
        void (*show)(void);
    } habits[] = {
        HABIT(compute),   HABIT(threads),      HABIT(fork_then_exec), HABIT(load),
        HABIT(daemonize), HABIT(own_sigurg),   HABIT(own_sigprof),    HABIT(block),
        HABIT(recurse),   HABIT(system_calls), HABIT(small_fiber),    HABIT(die),
        HABIT(linger),    HABIT(spin),         HABIT(one_thread),     HABIT(count_terms),
    };

    arguments = argv + 2;
    for (size_t i = 0; argc > 1 && i < sizeof habits / sizeof *habits; i++) {
        if (strcmp(habits[i].name, argv[1]) == 0) {
            habits[i].show();
            return 0;
        }
    }
    return 2;
}
