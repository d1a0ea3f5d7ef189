/* probe() crashes, or nearly does, in the way that SCENARIO names. What it prints is compared. */
#include <fcntl.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <threads.h>
#include <ucontext.h>
#include <unistd.h>

#ifdef TURN_ON
#include <sframe-coro-hooks.h>
#endif

#define OWN_FRAME __attribute__((noinline))

static int *volatile nowhere = (int *)16;
static volatile int zero;

static void say(const char *line)
{
    if (write(STDOUT_FILENO, line, strlen(line)) < 0)
        _exit(99);
}

static void handle(int number, void (*handler)(int, siginfo_t *, void *), int flags)
{
    sigaction(number, &(struct sigaction){.sa_sigaction = handler, .sa_flags = SA_SIGINFO | flags},
              NULL);
}

#define HANDLER(name)                                                                              \
    static void name(int number __attribute__((unused)), siginfo_t *info __attribute__((unused)),  \
                     void *context __attribute__((unused)))

OWN_FRAME static void fault(void)
{
    *nowhere = 1;
}

OWN_FRAME static int recurse(int depth)
{
    volatile char frame[100] = {1};

    return zero ? 0 : recurse(depth + 1) + frame[0];
}

static void overflow(void)
{
    zero = recurse(0);
}

static void *call(void *function)
{
    ((void (*)(void))function)();
    return NULL;
}

static pthread_t start(void (*function)(void))
{
    pthread_t thread;

    pthread_create(&thread, NULL, call, (void *)function);
    return thread;
}

static void thread_overflow(void)
{
    pthread_join(start(overflow), NULL);
}

static int overflow_in_c11(void *unused)
{
    (void)unused;
    return recurse(0);
}

static void c11_overflow(void)
{
    thrd_t thread;

    thrd_create(&thread, overflow_in_c11, NULL);
    thrd_join(thread, NULL);
}

static void trap(void)
{
    __builtin_trap();
}

static void truncated_file(void)
{
    zero = *(volatile int *)mmap(NULL, 4096, PROT_READ, MAP_SHARED, memfd_create("empty", 0), 0);
}

static void idle(void)
{
    pause();
}

/* With a second thread, malloc finds the damage while it holds its lock. */
static void corrupt_heap(void)
{
    start(idle);

    char *volatile block = malloc(100000);

    for (size_t i = 0; i < 101000; i++)
        ((volatile char *)block)[i] = -1;
    block = malloc(100000);
}

static pthread_barrier_t together;

static void fault_together(void)
{
    pthread_barrier_wait(&together);
    fault();
}

static void many_threads(void)
{
    pthread_barrier_init(&together, NULL, 8);
    for (int i = 1; i < 8; i++)
        start(fault_together);
    fault_together();
}

/* Ends normally as soon as the report has started a process. */
static void exit_meanwhile(void)
{
    start(fault);
    while (waitpid(-1, NULL, WNOHANG | __WALL) < 0)
        usleep(100);
    exit(0);
}

static void all_blocked(void)
{
    sigset_t all;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, NULL);
    pthread_join(start(fault), NULL);
}

static void out_of_descriptors(void)
{
    setrlimit(RLIMIT_NOFILE, &(struct rlimit){32, 32});
    while (dup(0) >= 0)
        continue;
    fault();
}

static void out_of_memory(void)
{
    setrlimit(RLIMIT_AS, &(struct rlimit){1 << 20, 1 << 20});
    abort();
}

static void in_child(void)
{
    int status;

    if (fork() == 0)
        fault();
    wait(&status);
    printf("child died by %d\n", WTERMSIG(status));
}

static void reset_to_default(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction old;

        if (sigaction(number, NULL, &old) == 0 && old.sa_handler != SIG_DFL &&
            old.sa_handler != SIG_IGN)
            say("a handler shows\n");
        signal(number, SIG_DFL);
    }
    fault();
}

HANDLER(say_and_return)
{
    say("handled\n");
}

HANDLER(raise_again)
{
    say("handled\n");
    signal(number, SIG_DFL);
    raise(number);
}

HANDLER(kill_again)
{
    say("handled\n");
    signal(number, SIG_DFL);
    kill(getpid(), number);
    pause();
}

HANDLER(leave_at_once)
{
    say("handled\n");
    _exit(3);
}

HANDLER(leave_in_order)
{
    exit(4);
}

HANDLER(call_abort)
{
    abort();
}

#define FAULT_WITH(name, handler, flags)                                                           \
    static void name(void)                                                                         \
    {                                                                                              \
        start(idle);                                                                               \
        handle(SIGSEGV, handler, flags);                                                           \
        fault();                                                                                   \
    }

FAULT_WITH(handler_once, say_and_return, SA_RESETHAND)
FAULT_WITH(handler_raises, raise_again, 0)
FAULT_WITH(handler_raises_nested, raise_again, SA_NODEFER)
FAULT_WITH(handler_kills, kill_again, 0)
FAULT_WITH(handler_exits, leave_at_once, 0)
FAULT_WITH(handler_exits_in_order, leave_in_order, 0)
FAULT_WITH(handler_aborts, call_abort, 0)

static void abort_handler_returns(void)
{
    handle(SIGABRT, say_and_return, 0);
    abort();
}

static void raised_and_handled(void)
{
    handle(SIGABRT, say_and_return, 0);
    raise(SIGABRT);
}

static void quits_gracefully(void)
{
    handle(SIGQUIT, leave_at_once, 0);
    raise(SIGQUIT);
}

static sigjmp_buf recovery;

HANDLER(jump_back)
{
    siglongjmp(recovery, 1);
}

static void recovers(void)
{
    handle(SIGSEGV, jump_back, 0);
    for (volatile int i = 0; i < 100; i++) {
        if (sigsetjmp(recovery, 1) == 0)
            fault();
    }
    _exit(5);
}

static char *guarded_page;
static char own_stack[64 * 1024];

HANDLER(scribble)
{
    volatile char junk[8192];

    for (size_t i = 0; i < sizeof junk; i++)
        junk[i] = -1;
}

HANDLER(open_page)
{
    sigset_t mask;
    stack_t stack;
    char here;

    sigprocmask(SIG_BLOCK, NULL, &mask);
    sigaltstack(NULL, &stack);
    printf("right address: %d, on own stack: %d, flags: %d, blocked: %d %d\n",
           info->si_addr == guarded_page, (size_t)(&here - own_stack) < sizeof own_stack,
           stack.ss_flags, sigismember(&mask, SIGSEGV), sigismember(&mask, SIGUSR1));
    /* This one starts at the top of the alternate stack. */
    raise(SIGUSR1);
    mprotect(guarded_page, 4096, PROT_READ | PROT_WRITE);
}

/* As a garbage collector does. The sum stays in a vector register across the fault. */
static void resume_with(int flags)
{
    double sum = zero + 0.5;

    guarded_page = mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    handle(SIGUSR1, scribble, SA_ONSTACK);
    handle(SIGSEGV, open_page, flags);
    for (int i = 0; i < 1000 + zero; i++)
        sum += i == 500 ? *(volatile char *)guarded_page : 1.25;
    printf("%f\n", sum);
}

static void resumes(void)
{
    resume_with(0);
    resume_with(SA_ONSTACK | SA_NODEFER);
    sigaltstack(&(stack_t){.ss_sp = own_stack, .ss_size = sizeof own_stack}, NULL);
    resume_with(0);
    resume_with(SA_ONSTACK);
}

static stack_t adopted_stack;

HANDLER(check_adopted_stack)
{
    char here;
    bool is_on_it = (size_t)(&here - (char *)adopted_stack.ss_sp) < adopted_stack.ss_size;

    say(is_on_it ? "on the alternate stack\n" : "on the fiber's stack\n");
    siglongjmp(recovery, 1);
}

/* As Go does: it asks the kernel, and sets an alternate stack only if the thread has none. */
static void adopts_stack(void)
{
    static char fiber_stack[64 * 1024];
    ucontext_t fiber;

    syscall(SYS_sigaltstack, NULL, &adopted_stack);
    if (adopted_stack.ss_flags & SS_DISABLE) {
        adopted_stack = (stack_t){.ss_sp = own_stack, .ss_size = sizeof own_stack};
        syscall(SYS_sigaltstack, &adopted_stack, NULL);
    }
    handle(SIGSEGV, check_adopted_stack, SA_ONSTACK);
    getcontext(&fiber);
    fiber.uc_stack = (stack_t){.ss_sp = fiber_stack, .ss_size = sizeof fiber_stack};
    makecontext(&fiber, fault, 0);
    if (sigsetjmp(recovery, 1) == 0)
        setcontext(&fiber);
}

HANDLER(use_much_stack)
{
    volatile char large[3 << 20];

    for (size_t i = sizeof large; i > 0; i -= 1024)
        large[i - 1] = 1;
    raise_again(number, info, context);
}

FAULT_WITH(large_handler, use_much_stack, 0)
FAULT_WITH(large_handler_on_stack, use_much_stack, SA_ONSTACK)

static void handler_cannot_run(void)
{
    handle(SIGSEGV, leave_at_once, 0);
    overflow();
}

static void handler_has_no_stack(void)
{
    handle(SIGSEGV, leave_at_once, SA_ONSTACK);
    overflow();
}

static void use_small_stack(void)
{
    size_t size = sysconf(_SC_MINSIGSTKSZ) + 2048;
    char *memory =
        mmap(NULL, 4096 + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    mprotect(memory, 4096, PROT_NONE);
    sigaltstack(&(stack_t){.ss_sp = memory + 4096, .ss_size = size}, NULL);
}

static void small_stack(void)
{
    use_small_stack();
    overflow();
}

static void small_stack_handler(void)
{
    use_small_stack();
    handle(SIGSEGV, leave_at_once, SA_ONSTACK);
    overflow();
}

static void stack_removed(void)
{
    use_small_stack();
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL);
    overflow();
}

/* Returns the end for reading. */
static int send_errors_to_pipe(void)
{
    int ends[2];

    if (pipe(ends) != 0 || dup2(ends[1], STDERR_FILENO) < 0)
        _exit(99);
    return ends[0];
}

static void broken_pipe(void)
{
    close(send_errors_to_pipe());
    raise(SIGXCPU);
}

static void broken_pipe_handler(void)
{
    close(send_errors_to_pipe());
    handler_exits();
}

/* It holds less than the report of an overflow, and nobody reads it. */
static void stalled_pipe(void)
{
    fcntl(send_errors_to_pipe(), F_SETPIPE_SZ, 4096);
    overflow();
}

static volatile sig_atomic_t arrivals;

HANDLER(count_arrival)
{
    arrivals++;
}

/* Real-time signals queue, so one that was passed on as well would count twice. */
static void group_signal(void)
{
    handle(SIGRTMIN, count_arrival, 0);
    kill(0, SIGRTMIN);
    usleep(200 * 1000);
    printf("%d\n", arrivals);
}

void probe(void)
{
#define SCENARIO(name) {#name, name}
    static const struct {
        const char *name;
        void (*run)(void);
    } scenarios[] = {
        SCENARIO(fault),
        SCENARIO(abort),
        SCENARIO(overflow),
        SCENARIO(thread_overflow),
        SCENARIO(c11_overflow),
        SCENARIO(trap),
        SCENARIO(truncated_file),
        SCENARIO(corrupt_heap),
        SCENARIO(many_threads),
        SCENARIO(exit_meanwhile),
        SCENARIO(all_blocked),
        SCENARIO(out_of_descriptors),
        SCENARIO(out_of_memory),
        SCENARIO(in_child),
        SCENARIO(reset_to_default),
        SCENARIO(handler_once),
        SCENARIO(handler_raises),
        SCENARIO(handler_raises_nested),
        SCENARIO(handler_kills),
        SCENARIO(handler_exits),
        SCENARIO(handler_exits_in_order),
        SCENARIO(handler_aborts),
        SCENARIO(abort_handler_returns),
        SCENARIO(raised_and_handled),
        SCENARIO(quits_gracefully),
        SCENARIO(recovers),
        SCENARIO(resumes),
        SCENARIO(adopts_stack),
        SCENARIO(large_handler),
        SCENARIO(large_handler_on_stack),
        SCENARIO(handler_cannot_run),
        SCENARIO(handler_has_no_stack),
        SCENARIO(small_stack),
        SCENARIO(small_stack_handler),
        SCENARIO(stack_removed),
        SCENARIO(broken_pipe),
        SCENARIO(broken_pipe_handler),
        SCENARIO(stalled_pipe),
        SCENARIO(group_signal),
    };

#ifdef TURN_ON
    sframe_coro_report_crashes();
#endif
    for (size_t i = 0; i < sizeof scenarios / sizeof *scenarios; i++) {
        if (strcmp(scenarios[i].name, getenv("SCENARIO")) == 0)
            scenarios[i].run();
    }
}
