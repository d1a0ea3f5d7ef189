/* SPDX-License-Identifier: MIT */
/*
 * This thread's stack and thread-locals.
 *
 * pthread_getattr_np allocates, and /proc may be missing, so the stack is found by probing. Its top
 * is known: the kernel puts AT_RANDOM above the first thread's frames, and the C library puts any
 * other's descriptor there. Below it is a guard. So if every page from an address up to the top is
 * readable, the address is on that stack, which stays mapped for as long as the thread lives.
 */
#include "libsframe-coro/memory/safe-read.h"
#include "libsframe-coro/memory/self.h"

#include <errno.h>
#include <limits.h>
#include <pthread.h>
#include <signal.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

enum {
    PROBES_AT_ONCE = 16,
    MAX_EXTENSION = 64 * 1024 * 1024,
};

THREAD_LOCAL struct stack_range sfc_self_stack;

/* An address under the stack and apart from it, so that fibers are not probed on every trace. */
static THREAD_LOCAL uint64_t stack_floor;

static uint64_t find_stack_top(void)
{
    int saved_errno = errno;
    uint64_t top =
        sfc_thread_id() == syscall(SYS_getpid) ? getauxval(AT_RANDOM) : (uint64_t)pthread_self();

    errno = saved_errno;
    return top - top % WORD_SIZE;
}

/* The first page from `page` on that is unreadable, or one at or above `end`. */
static uint64_t probe(uint64_t page, uint64_t end)
{
    while (page < end) {
        uint8_t bytes[PROBES_AT_ONCE];
        struct iovec from[PROBES_AT_ONCE];
        size_t count = 0;

        for (; count < PROBES_AT_ONCE && page + count * SMALLEST_PAGE < end; count++)
            from[count] = (struct iovec){(void *)(page + count * SMALLEST_PAGE), 1};

        struct iovec to = {bytes, count};
        size_t readable = sfc_safe_read(&to, 1, from, count);

        page += readable * SMALLEST_PAGE;
        if (readable < count)
            break;
    }
    return page;
}

bool sfc_self_extend_stack(uint64_t sp)
{
    struct stack_range *stack = &sfc_self_stack;
    uint64_t page = sp - sp % SMALLEST_PAGE;

    if (stack->high == 0) {
        /* In this order, the range is empty or right wherever a signal strikes. */
        uint64_t top = find_stack_top();

        stack->low = top;
        atomic_signal_fence(memory_order_seq_cst);
        stack->high = top;
    }
    if (sp >= stack->low)
        return sp < stack->high;
    if (page < stack_floor || stack->low - page > MAX_EXTENSION)
        return false;

    uint64_t reached = probe(page, stack->low);

    if (reached >= stack->low) {
        stack->low = page;
        return true;
    }
    if (reached > page)
        stack_floor = reached;
    return false;
}

uint64_t sfc_self_thread_pointer(void)
{
    return (uint64_t)__builtin_thread_pointer();
}

uint64_t sfc_self_thread_specific(uint32_t key)
{
    /* musl does not check the key. */
    return key < PTHREAD_KEYS_MAX ? (uint64_t)pthread_getspecific(key) : 0;
}

struct stack_range sfc_self_signal_stack(void)
{
    int saved_errno = errno;
    stack_t stack = {0};

    syscall(SYS_sigaltstack, NULL, &stack);
    errno = saved_errno;
    return (struct stack_range){(uint64_t)stack.ss_sp, (uint64_t)stack.ss_sp + stack.ss_size};
}
