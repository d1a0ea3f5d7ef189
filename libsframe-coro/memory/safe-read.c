/* SPDX-License-Identifier: MIT */
/*
 * The two ways to read safely, and the choice between them.
 *
 * The pipe is made for each read and closed again. A descriptor that was kept could be closed by
 * the program and come to name one of its files, and a child would share it after fork.
 */
#include "libsframe-coro/memory/safe-read.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sframe-coro.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    NOT_CHOSEN = -1,
    CLOCK_KIND_BITS = 3, /* the kernel's ID for a thread's CPU clock is ~tid above these */
};

static _Atomic int chosen = NOT_CHOSEN;

/* As a constructor, it runs before any thread can change the environment. */
__attribute__((constructor)) static void choose_by_environment(void)
{
    const char *name = getenv("SFRAME_CORO_READ");
    int reading = SFRAME_CORO_READ_AUTO;
    int unset = NOT_CHOSEN;

    if (name && strcmp(name, "pipe") == 0)
        reading = SFRAME_CORO_READ_PIPE;
    else if (name && strcmp(name, "process-vm") == 0)
        reading = SFRAME_CORO_READ_PROCESS_VM;
    atomic_compare_exchange_strong(&chosen, &unset, reading);
}

bool sframe_coro_set_reading(enum sframe_coro_reading reading)
{
    if ((unsigned)reading > SFRAME_CORO_READ_PIPE)
        return false;
    chosen = reading;
    return true;
}

/* The C library keeps the ID, and renews it in a child, but gives it out only in this form. */
pid_t sfc_thread_id(void)
{
    clockid_t clock;

    if (pthread_getcpuclockid(pthread_self(), &clock) != 0)
        return syscall(SYS_gettid);
    return ~(clock >> CLOCK_KIND_BITS);
}

/* Raw system calls, here and below: sanitizers intercept the wrappers, and some can cancel. */
static size_t read_by_pipe(const struct iovec *to, size_t to_count, const struct iovec *from,
                           size_t from_count)
{
    int ends[2];
    long copied = 0;

    if (syscall(SYS_pipe2, ends, O_CLOEXEC | O_NONBLOCK) != 0)
        return 0;
    for (size_t index = 0; index < from_count; index++) {
        if (syscall(SYS_write, ends[1], from[index].iov_base, from[index].iov_len) < 0)
            break;
        copied++;
    }
    if (copied > 0)
        copied = syscall(SYS_readv, ends[0], to, to_count);
    syscall(SYS_close, ends[0]);
    syscall(SYS_close, ends[1]);
    return copied > 0 ? copied : 0;
}

static size_t read_by_choice(const struct iovec *to, size_t to_count, const struct iovec *from,
                             size_t from_count)
{
    if (chosen == NOT_CHOSEN)
        choose_by_environment();

    int reading = chosen;

    if (reading != SFRAME_CORO_READ_PIPE) {
        long copied = syscall(SYS_process_vm_readv, (long)sfc_thread_id(), to, to_count, from,
                              from_count, 0L);

        if (copied >= 0)
            return copied;
        if (errno == EFAULT || reading == SFRAME_CORO_READ_PROCESS_VM)
            return 0;
        atomic_compare_exchange_strong(&chosen, &reading, SFRAME_CORO_READ_PIPE);
    }
    return read_by_pipe(to, to_count, from, from_count);
}

size_t sfc_safe_read(const struct iovec *to, size_t to_count, const struct iovec *from,
                     size_t from_count)
{
    int saved_errno = errno;
    size_t copied = read_by_choice(to, to_count, from, from_count);

    errno = saved_errno;
    return copied;
}
