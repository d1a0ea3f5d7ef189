/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Starts the command, passes signals on to it, and ends as it ended. */
#include "profile/session/launch.h"

#include <errno.h>
#include <fcntl.h>
#include <libiberty/libiberty.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/clock.h"
#include "support/process.h"

static void choose_signals(sigset_t *signals)
{
    static const int numbers[] = {SIGCHLD, SIGHUP,  SIGINT,  SIGQUIT, SIGTERM,  SIGUSR1,
                                  SIGUSR2, SIGALRM, SIGPROF, SIGPIPE, SIGWINCH, SIGABRT};

    sigemptyset(signals);
    for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
        sigaddset(signals, numbers[i]);
    for (int number = SIGRTMIN; number <= SIGRTMAX; number++)
        sigaddset(signals, number);
}

/* The pipe closes unwritten if exec succeeds. */
static int error_of_exec(int pipe_end)
{
    int error;

    return read(pipe_end, &error, sizeof error) == sizeof error ? error : 0;
}

/* By fork, because posix_spawn cannot hand on an ignored SIGCHLD, or run a script with no #!. */
static int spawn(struct launch *launch, char **command, const struct collector *collector)
{
    struct sigaction on_child = {.sa_handler = SIG_DFL};
    struct sigaction inherited_on_child;
    sigset_t inherited_mask;
    int errors[2];

    if (pipe2(errors, O_CLOEXEC) != 0)
        return errno;
    sigaction(SIGCHLD, &on_child, &inherited_on_child);
    sigprocmask(SIG_BLOCK, &launch->signals, &inherited_mask);
    launch->pid = fork();
    if (launch->pid == 0) {
        sigaction(SIGCHLD, &inherited_on_child, NULL);
        sigprocmask(SIG_SETMASK, &inherited_mask, NULL);
        if (collector)
            collector_prepare_environment(collector);
        execvp(command[0], command);
        _exit(write(errors[1], &errno, sizeof errno) < 0 ? EXIT_CANNOT_RUN : EXIT_NOT_FOUND);
    }

    int error = errno;

    close(errors[1]);
    if (launch->pid > 0)
        error = error_of_exec(errors[0]);
    close(errors[0]);
    return error;
}

int launch_start(struct launch *launch, char **command, const struct collector *collector,
                 struct problem *problem)
{
    *launch = (struct launch){0};
    choose_signals(&launch->signals);

    int error = spawn(launch, command, collector);
    if (error == 0) {
        witness_start(&launch->witness);
        return 0;
    }
    if (launch->pid > 0)
        waitpid(launch->pid, NULL, 0);
    fail(problem, "cannot run it: %s", strerror(error));
    return error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN;
}

static uint64_t timeval_ns(struct timeval time)
{
    return time.tv_sec * NS_PER_SECOND + time.tv_usec * NS_PER_US;
}

void launch_check_end(struct launch *launch)
{
    struct rusage usage;

    if (wait4(launch->pid, &launch->wait_status, WNOHANG, &usage) != launch->pid ||
        WIFSTOPPED(launch->wait_status))
        return;
    launch->has_ended = true;
    launch->used_ns = timeval_ns(usage.ru_utime) + timeval_ns(usage.ru_stime);
}

/* The terminal signals the whole job, but a hang-up goes to the session's leader alone. */
static bool has_missed(const struct launch *launch, const siginfo_t *signal)
{
    if (signal->si_code == SI_KERNEL)
        return signal->si_signo == SIGALRM || (signal->si_signo == SIGHUP && getsid(0) == getpid());
    return signal->si_pid != launch->pid && signal->si_pid != getpid();
}

void launch_pass_signal(const struct launch *launch, const siginfo_t *signal)
{
    if (signal->si_signo == SIGCHLD)
        return;

    bool was_for_its_group =
        witness_has_had(&launch->witness, signal) && getpgid(launch->pid) == getpgrp();

    if (!was_for_its_group && has_missed(launch, signal))
        kill(launch->pid, signal->si_signo);
}

int launch_finish(struct launch *launch)
{
    while (!launch->has_ended) {
        siginfo_t signal;

        if (sigwaitinfo(&launch->signals, &signal) > 0)
            launch_pass_signal(launch, &signal);
        launch_check_end(launch);
    }
    witness_stop(&launch->witness);
    if (WIFEXITED(launch->wait_status))
        return WEXITSTATUS(launch->wait_status);
    process_end_like(launch->wait_status);
}
