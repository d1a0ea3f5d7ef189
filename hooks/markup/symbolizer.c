/* SPDX-License-Identifier: MIT */
/*
 * A child that has called exec signals its parent when it ends, and any wait() can take its status.
 * So the command is the child of a helper process, which never calls exec and so stays invisible.
 * The helper shares our memory, while the calling thread waits, but has its own descriptors and
 * signal actions. It keeps to system calls: the C library's state is the waiting thread's.
 */
#include "hooks/markup/symbolizer.h"

#include <fcntl.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "hooks/markup/module.h"
#include "hooks/markup/wording.h"
#include "hooks/signals/actions.h"

/* The C library's own, past any sanitizer. */
extern int __clone(int (*function)(void *), void *stack, int flags, void *argument, ...);

enum {
    CHILD_STACK_SIZE = 4096,
    TIME_LIMIT_SECONDS = 60,
    /* No error number is as high. */
    NO_NAMES = 255,
};

static char command[PATH_MAX];
static char debug_directories[PATH_MAX]; /* as NAME=VALUE, or empty */

/* Beside the library if it is a shared one, so that an installed tree can be moved. */
static void find_installed_command(void)
{
    struct module_identity module;

    if (sfc_identify_module((uintptr_t)find_installed_command, &module) && module.name[0]) {
        sfc_module_path(module.name, command);

        char *name = basename(command);

        snprintf(name, command + sizeof command - name, LIBDIR_TO_BINDIR "/" PACKAGE_NAME);
    }
    if (access(command, X_OK) != 0)
        snprintf(command, sizeof command, "%s", BINDIR "/" PACKAGE_NAME);
}

static void read_environment(void)
{
    const char *chosen = secure_getenv(SYMBOLIZER_VARIABLE);
    const char *directories = secure_getenv(DEBUG_DIRECTORIES_VARIABLE);

    if (chosen)
        snprintf(command, sizeof command, "%s", chosen);
    else
        find_installed_command();
    if (directories)
        snprintf(debug_directories, sizeof debug_directories, DEBUG_DIRECTORIES_VARIABLE "=%s",
                 directories);
}

void sfc_note_symbolizer(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, read_environment);
}

struct job {
    const struct buffer *raw;
    char executable_option[sizeof "--exe=/proc/2147483647/exe"];
    char *command_stack; /* its top */
};

/* Returns the exit status, or NO_NAMES if the child did not start or was killed. */
static int run_child(int (*function)(void *), char *stack_top, struct job *job)
{
    int child = __clone(function, stack_top, CLONE_VM | CLONE_VFORK, job);
    int status;

    if (child < 0 || syscall(SYS_wait4, child, &status, __WALL, NULL) != child)
        return NO_NAMES;
    return WIFEXITED(status) ? WEXITSTATUS(status) : NO_NAMES;
}

/* It keeps the other signals blocked, so those that are meant for the program leave it alone. */
static int become_command(void *data)
{
    const struct job *job = data;
    const char *arguments[] = {command, "symbolize", job->executable_option, NULL};
    const char *environment[] = {debug_directories[0] ? debug_directories : NULL, NULL};
    const struct itimerval limit = {.it_value.tv_sec = TIME_LIMIT_SECONDS};
    sigset_t alarm;

    sigemptyset(&alarm);
    sigaddset(&alarm, SIGALRM);
    sfc_set_default_action(SIGALRM);
    sfc_set_mask(SIG_UNBLOCK, &alarm, NULL);
    syscall(SYS_setitimer, ITIMER_REAL, &limit, NULL);
    syscall(SYS_execve, command, arguments, environment);
    return NO_NAMES;
}

/* Returns a copy of `kept`. Closing the others first helps a program that has run out of them. */
static int close_all_but(int kept)
{
    if (kept > 0)
        syscall(SYS_close_range, 0, kept - 1, 0);
    syscall(SYS_close_range, kept + 1, ~0U, 0);

    int copy = (int)syscall(SYS_fcntl, kept, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);

    for (int standard = 0; standard <= STDERR_FILENO; standard++)
        syscall(SYS_close, standard);
    return copy;
}

static bool open_standard_files(const struct buffer *raw)
{
    return syscall(SYS_memfd_create, "raw trace", 0) == STDIN_FILENO &&
           syscall(SYS_memfd_create, "trace", 0) == STDOUT_FILENO &&
           syscall(SYS_dup, STDOUT_FILENO) == STDERR_FILENO &&
           sfc_write_all(STDIN_FILENO, raw->bytes, raw->size, false) == 0 &&
           syscall(SYS_lseek, STDIN_FILENO, 0, SEEK_SET) == 0;
}

static int copy_output(int destination, bool may_give_up)
{
    long size = syscall(SYS_lseek, STDOUT_FILENO, 0, SEEK_END);
    void *text = (void *)syscall(SYS_mmap, NULL, size, PROT_READ, MAP_PRIVATE, STDOUT_FILENO, 0);

    if (text == MAP_FAILED)
        return NO_NAMES;

    int error = sfc_write_all(destination, text, size, may_give_up);

    syscall(SYS_munmap, text, size);
    return error;
}

/* The output goes to a file first, so that it too is written in one piece. */
static int help(void *data)
{
    struct job *job = data;
    int destination = close_all_but(job->raw->descriptor);

    sfc_set_default_action(SIGCHLD);
    if (destination < 0 || !open_standard_files(job->raw))
        return NO_NAMES;

    int status = run_child(become_command, job->command_stack, job);

    if (status == EXIT_SUCCESS)
        return copy_output(destination, job->raw->may_give_up);
    /* Some file was refused. Give the names that there are, and the means to get the others. */
    if (status == EXIT_FAILURE)
        copy_output(destination, job->raw->may_give_up);
    return NO_NAMES;
}

static int write_with_names(const struct buffer *raw)
{
    _Alignas(16) char stacks[2][CHILD_STACK_SIZE];
    struct job job = {.raw = raw, .command_stack = stacks[0] + CHILD_STACK_SIZE};
    struct buffer option = {.bytes = job.executable_option,
                            .capacity = sizeof job.executable_option};

    /* The program's file may have been replaced since it started. */
    sfc_put(&option, "--exe=/proc/");
    sfc_put_decimal(&option, getpid());
    sfc_put(&option, "/exe");

    /* The program's handlers must not run in the helper. */
    sigset_t mask = sfc_block_all();
    int result = run_child(help, stacks[1] + CHILD_STACK_SIZE, &job);

    sfc_set_mask(SIG_SETMASK, &mask, NULL);
    return result;
}

int sfc_buffer_close_with_names(struct buffer *buffer)
{
    int result = command[0] && !buffer->was_written ? write_with_names(buffer) : NO_NAMES;

    if (result == NO_NAMES) {
        sfc_put(buffer, "    (for names, pass this text through '" PACKAGE_NAME " symbolize')\n");
    } else {
        buffer->size = 0;
        buffer->error = result;
    }
    return sfc_buffer_close(buffer);
}
