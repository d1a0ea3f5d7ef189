/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "profile/session/witness.h"

#include <errno.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/clock.h"

/* A service manager signals the processes of a service one by one, within about this time. */
#define GRACE_NS (20 * NS_PER_MS)

static bool take_like(const siginfo_t *asked)
{
    struct timespec grace = timespec_from_ns(GRACE_NS);
    sigset_t only;
    siginfo_t own;

    sigemptyset(&only);
    sigaddset(&only, asked->si_signo);
    return sigtimedwait(&only, &own, &grace) > 0 && own.si_pid == asked->si_pid;
}

_Noreturn static void answer_questions(int socket)
{
    siginfo_t asked;

    /* Under its own name, so that pkill does not signal it along with the recorder. */
    prctl(PR_SET_NAME, "signal-witness");
    dup2(socket, STDIN_FILENO);
    closefrom(STDIN_FILENO + 1);
    while (read(STDIN_FILENO, &asked, sizeof asked) == sizeof asked) {
        bool has_had = take_like(&asked);

        send(STDIN_FILENO, &has_had, sizeof has_had, MSG_NOSIGNAL);
    }
    _exit(0);
}

void witness_start(struct witness *witness)
{
    int ends[2];
    sigset_t all;
    sigset_t before;

    *witness = (struct witness){0};
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, &before);

    pid_t child = fork();

    if (child == 0)
        answer_questions(ends[1]);
    sigprocmask(SIG_SETMASK, &before, NULL);
    close(ends[1]);
    if (child > 0)
        *witness = (struct witness){child, ends[0]};
    else
        close(ends[0]);
}

bool witness_has_had(const struct witness *witness, const siginfo_t *signal)
{
    bool has_had = false;

    if (!witness->pid)
        return false;
    /* Its group may have been stopped, and only the recorder continued. */
    kill(witness->pid, SIGCONT);
    if (send(witness->socket, signal, sizeof *signal, MSG_NOSIGNAL) == sizeof *signal)
        TEMP_FAILURE_RETRY(recv(witness->socket, &has_had, sizeof has_had, 0));
    return has_had;
}

void witness_stop(struct witness *witness)
{
    if (!witness->pid)
        return;
    kill(witness->pid, SIGKILL);
    waitpid(witness->pid, NULL, 0);
    close(witness->socket);
    witness->pid = 0;
}
