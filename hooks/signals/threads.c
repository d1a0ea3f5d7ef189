/* SPDX-License-Identifier: MIT */
#include "hooks/signals/threads.h"

#include <errno.h>
#include <pthread.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "hooks/signals/actions.h"

enum {
    /* Large, since the program's SA_ONSTACK handlers come to run on it. Unused pages are free. */
    SIGNAL_STACK_SIZE = 1024 * 1024,
    GUARD_SIZE = 64 * 1024,
};

static _Atomic bool is_watching;
static void (*thread_started)(void);
static pthread_key_t thread_end;
/* This model never allocates, so a signal handler can use it. */
static _Thread_local char *our_stack __attribute__((tls_model("initial-exec")));

static bool swap_signal_stack(const stack_t *stack, stack_t *old)
{
    return syscall(SYS_sigaltstack, stack, old) == 0;
}

bool sfc_is_our_signal_stack(const stack_t *stack)
{
    return our_stack && stack->ss_sp == our_stack;
}

static char *map_stack(void)
{
    char *memory = mmap(NULL, GUARD_SIZE + SIGNAL_STACK_SIZE, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);

    if (memory == MAP_FAILED)
        return NULL;
    if (mprotect(memory + GUARD_SIZE, SIGNAL_STACK_SIZE, PROT_READ | PROT_WRITE) == 0)
        return memory + GUARD_SIZE;
    munmap(memory, GUARD_SIZE + SIGNAL_STACK_SIZE);
    return NULL;
}

/* A signal may find the thread with its stack full, or on a fiber whose stack is small. */
void sfc_supply_signal_stack(void)
{
    stack_t current;

    /* Without the key, the thread was never prepared or is ending, and nothing would unmap it. */
    if (!is_watching || !pthread_getspecific(thread_end) || !swap_signal_stack(NULL, &current) ||
        !(current.ss_flags & SS_DISABLE))
        return;
    if (!our_stack)
        our_stack = map_stack();
    if (our_stack)
        swap_signal_stack(&(stack_t){.ss_sp = our_stack, .ss_size = SIGNAL_STACK_SIZE}, NULL);
}

static void release_thread(void *unused)
{
    stack_t current;

    (void)unused;
    if (!our_stack || !swap_signal_stack(NULL, &current))
        return;
    if (sfc_is_our_signal_stack(&current) &&
        !swap_signal_stack(&(stack_t){.ss_flags = SS_DISABLE}, NULL))
        return;
    munmap(our_stack - GUARD_SIZE, GUARD_SIZE + SIGNAL_STACK_SIZE);
    our_stack = NULL;
}

void sfc_prepare_thread(void)
{
    int saved_errno = errno;

    pthread_setspecific(thread_end, &thread_end);
    sfc_supply_signal_stack();
    sfc_unblock_claimed();
    if (thread_started)
        thread_started();
    errno = saved_errno;
}

bool sfc_threads_are_watched(void)
{
    return is_watching;
}

int sfc_watch_threads(void (*on_start)(void))
{
    int error = pthread_key_create(&thread_end, release_thread);

    if (error != 0)
        return error;
    thread_started = on_start;
    is_watching = true;
    sfc_prepare_thread();
    return 0;
}
