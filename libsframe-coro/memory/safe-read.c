/* SPDX-License-Identifier: MIT */
/*
 * The ways to read safely, and the choice between them.
 *
 * process_vm_readv pins each page that it reads, which takes ten times as long as copying from it.
 * process_vm_writev pins only the page that it writes to, and copies from the others.
 *
 * The pipe is made for each read and closed again. A descriptor that was kept could be closed by
 * the program and come to name one of its files, and a child would share it after fork.
 */
#include "libsframe-coro/memory/safe-read.h"

#include "libsframe-coro/memory/guard.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sframe-coro.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <strings.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

enum {
    NOT_CHOSEN = -1,
    CLOCK_KIND_BITS = 3, /* the kernel's ID for a thread's CPU clock is ~tid above these */
};

/* In the order in which they are tried, where there is a choice. */
enum way {
    WAY_WRITEV,
    WAY_READV,
    WAY_PIPE,
};

static _Atomic int chosen = NOT_CHOSEN;
static _Atomic int first_allowed = WAY_WRITEV;
/* This process's ID or 0, in a page that any kind of fork clears; NULL if there is no such page. */
static _Atomic pid_t *_Atomic known_process;

bool sframe_coro_set_reading(enum sframe_coro_reading reading)
{
    if ((unsigned)reading > SFRAME_CORO_READ_GUARDED)
        return false;
    if (reading == SFRAME_CORO_READ_GUARDED)
        sfc_guard_install();
    chosen = reading;
    return true;
}

static int find_choice(void)
{
    static const char *const names[] = {
        [SFRAME_CORO_READ_AUTO] = "auto",
        [SFRAME_CORO_READ_PROCESS_VM] = "process-vm",
        [SFRAME_CORO_READ_PIPE] = "pipe",
        [SFRAME_CORO_READ_GUARDED] = "guarded",
    };

    if (chosen != NOT_CHOSEN)
        return chosen;

    const char *name = getenv("SFRAME_CORO_READ");
    int reading = SFRAME_CORO_READ_GUARDED;
    int unset = NOT_CHOSEN;

    while (reading != SFRAME_CORO_READ_AUTO && !(name && strcasecmp(name, names[reading]) == 0))
        reading--;
    atomic_compare_exchange_strong(&chosen, &unset, reading);
    return chosen;
}

/* It runs before any thread can change the environment, and before the program's own filters. */
__attribute__((constructor)) static void set_up(void)
{
    int saved_errno = errno;
    void *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

    if (page != MAP_FAILED && madvise(page, 1, MADV_WIPEONFORK) == 0)
        known_process = page;
    errno = saved_errno;
    if (find_choice() == SFRAME_CORO_READ_GUARDED)
        sfc_guard_install();
}

bool sfc_may_load_guarded(void)
{
    return chosen == SFRAME_CORO_READ_GUARDED && sfc_guard_is_ready();
}

bool sfc_reading_is_restricted(void)
{
    return chosen == SFRAME_CORO_READ_PROCESS_VM || chosen == SFRAME_CORO_READ_PIPE;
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

/* A write to a stale ID would land in another process, so the C library's word is not enough. */
static pid_t process_id(void)
{
    _Atomic pid_t *known = known_process;
    pid_t id = known ? *known : 0;

    if (id != 0)
        return id;
    id = syscall(SYS_getpid);
    /* A child of vfork shares its parent's memory, and has its parent's thread ID there. */
    if (known && sfc_thread_id() == syscall(SYS_gettid))
        *known = id;
    return id;
}

static size_t read_by_choice(const struct iovec *to, size_t to_count, const struct iovec *from,
                             size_t from_count)
{
    int reading = find_choice();
    int way = first_allowed;

    if (reading == SFRAME_CORO_READ_PROCESS_VM)
        way = WAY_READV;
    else if (reading == SFRAME_CORO_READ_PIPE)
        way = WAY_PIPE;
    for (; way != WAY_PIPE; way++) {
        long copied = way == WAY_WRITEV ? syscall(SYS_process_vm_writev, (long)process_id(), from,
                                                  from_count, to, to_count, 0L)
                                        : syscall(SYS_process_vm_readv, (long)sfc_thread_id(), to,
                                                  to_count, from, from_count, 0L);

        if (copied >= 0)
            return copied;
        if (errno == EFAULT || reading == SFRAME_CORO_READ_PROCESS_VM)
            return 0;
        /* It was refused; or the first thread, whose ID the process has, is gone. */
        first_allowed = way + 1;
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
