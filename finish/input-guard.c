/* SPDX-License-Identifier: GPL-3.0-or-later */
#include "finish/input-guard.h"

#include <libiberty/libiberty.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define FILE_WAS_CUT "it or a file with its debug information was cut short while it was being read"

static const int faults[] = {SIGBUS, SIGSEGV, SIGABRT, SIGFPE};

/* A signal handler takes no context. */
static struct {
    const struct file_watch *input;
    const char *name;
    struct sigaction earlier_actions[ARRAY_SIZE(faults)];
} guard;

static void say(const char *text)
{
    if (write(STDERR_FILENO, text, strlen(text)) < 0)
        _exit(EXIT_FAILURE);
}

static void on_fault(int number)
{
    static atomic_flag is_reported = ATOMIC_FLAG_INIT;
    bool has_changed = file_has_changed(guard.input);

    if (!has_changed && number != SIGBUS) {
        input_guard_stop();
        raise(number);
        return;
    }
    /* Every thread that reads the file may come here. */
    while (atomic_flag_test_and_set(&is_reported))
        pause();
    say(PACKAGE_NAME ": ");
    say(guard.name);
    say(has_changed ? ": error: " INPUT_HAS_CHANGED "\n" : ": error: " FILE_WAS_CUT "\n");
    _exit(EXIT_FAILURE);
}

void input_guard_start(const struct file_watch *input, const char *name)
{
    const struct sigaction action = {.sa_handler = on_fault};

    guard.input = input;
    guard.name = name;
    for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
        sigaction(faults[i], &action, &guard.earlier_actions[i]);
}

void input_guard_stop(void)
{
    for (size_t i = 0; i < ARRAY_SIZE(faults); i++)
        sigaction(faults[i], &guard.earlier_actions[i], NULL);
}
