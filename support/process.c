/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "support/process.h"

#include <libiberty/libiberty.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>

void words_append(word_list *list, char *const *words)
{
    for (; *words; words++)
        VECTOR_PUSH(list, *words);
}

char *const *words_as_argv(word_list *list)
{
    VECTOR_PUSH(list, NULL);
    list->count--;
    return (char *const *)list->items;
}

bool process_run(char *const *argv, const char *errors, int *status, struct problem *problem)
{
    int error = 0;

    /* If the signal were ignored, as it may be by inheritance, there would be no status. */
    signal(SIGCHLD, SIG_DFL);

    const char *step =
        pex_one(PEX_LAST | PEX_SEARCH, argv[0], argv, PACKAGE_NAME, NULL, errors, status, &error);

    return !step || fail(problem, "cannot run %s: %s", argv[0], error ? strerror(error) : step);
}

char *process_output(const char *program, char *const *argv)
{
    struct pex_obj *child = pex_init(PEX_USE_PIPES, PACKAGE_NAME, NULL);
    int error = 0;
    int status = 0;
    char *text = NULL;
    size_t capacity = 0;

    signal(SIGCHLD, SIG_DFL);

    bool started = !pex_run(child, PEX_SEARCH, program, argv, NULL, "/dev/null", &error);
    FILE *output = started ? pex_read_output(child, false) : NULL;
    ssize_t length = output ? getdelim(&text, &capacity, '\0', output) : -1;

    if (length <= 0 || !pex_get_status(child, 1, &status) || status != 0) {
        free(text);
        text = NULL;
    } else if (text[length - 1] == '\n') {
        text[length - 1] = '\0';
    }
    pex_free(child);
    return text;
}

void process_end_like(int status)
{
    sigset_t only;

    if (WIFEXITED(status))
        exit(WEXITSTATUS(status));
    /* Any core that is wanted is the other process's. */
    prctl(PR_SET_DUMPABLE, false);
    signal(WTERMSIG(status), SIG_DFL);
    sigemptyset(&only);
    sigaddset(&only, WTERMSIG(status));
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(WTERMSIG(status));
    exit(EXIT_SIGNAL_BASE + WTERMSIG(status));
}
