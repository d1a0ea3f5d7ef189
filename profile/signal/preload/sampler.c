/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Connects a process to the recorder, keeps its threads ticking, and samples at each tick. */
#include "profile/signal/preload/sampler.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "profile/signal/channel.h"
#include "profile/signal/preload/modules.h"
#include "profile/signal/preload/signals.h"
#include "profile/signal/preload/ticks.h"

enum {
    /* Roomy, since the program's own SA_ONSTACK handlers come to run on it too. */
    SIGNAL_STACK_SIZE = 256 * 1024,
    GUARD_SIZE = 64 * 1024,
};

struct thread {
    pid_t id;
    struct ticks ticks;
    char *signal_stack; /* with its guard, or NULL if the thread had one */
};

static struct channel *channel;
static pid_t process;
static char program[SAMPLE_PROGRAM_MAX];
static pthread_key_t thread_end;
/* This model never allocates, so a signal handler can use it. */
static _Thread_local struct thread this_thread __attribute__((tls_model("initial-exec")));

static struct channel_slot *claim_slot(void)
{
    while (channel->next_slot < CHANNEL_SLOTS) {
        struct channel_slot *slot = &channel->slots[channel->next_slot++ % CHANNEL_SLOTS];
        uint32_t expected = SLOT_FREE;

        if (atomic_compare_exchange_strong(&slot->state, &expected, SLOT_CLAIMED))
            return slot;
    }
    return NULL;
}

static void take_sample(struct sample *sample, const ucontext_t *context)
{
    struct sframe_coro_options options = {
        .size = sizeof options,
        .flags = channel->splices ? 0 : SFRAME_CORO_NO_SPLICE,
    };
    struct sframe_coro_cursor cursor;
    struct module_finder finder = {.channel = channel};

    sample->pid = process;
    sample->tid = this_thread.id;
    sample->source = ticks_source(&this_thread.ticks);
    memcpy(sample->program, program, sizeof program);
    sframe_coro_start_context(&cursor, &options, context);
    sample_walk(sample, &cursor, modules_locate, &finder);
}

static void on_tick(const siginfo_t *signal, const ucontext_t *context)
{
    if (channel->is_closed) {
        ticks_stop(&this_thread.ticks);
        return;
    }

    uint32_t periods = ticks_charge(&this_thread.ticks, signal, context);
    if (periods == 0)
        return;

    struct channel_slot *slot = claim_slot();
    if (!slot) {
        channel->lost_samples++;
        return;
    }
    slot->sample.periods = periods;
    take_sample(&slot->sample, context);
    atomic_store_explicit(&slot->state, SLOT_READY, memory_order_release);
}

/* A tick may find the thread on a fiber whose stack has no room for a signal. */
static void give_signal_stack(struct thread *thread)
{
    stack_t current;

    if (sigaltstack(NULL, &current) != 0 || !(current.ss_flags & SS_DISABLE))
        return;

    char *memory = mmap(NULL, GUARD_SIZE + SIGNAL_STACK_SIZE, PROT_NONE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
    if (memory == MAP_FAILED)
        return;

    stack_t stack = {.ss_sp = memory + GUARD_SIZE, .ss_size = SIGNAL_STACK_SIZE};

    thread->signal_stack = memory;
    if (mprotect(stack.ss_sp, stack.ss_size, PROT_READ | PROT_WRITE) == 0)
        sigaltstack(&stack, NULL);
}

static void take_back_signal_stack(struct thread *thread)
{
    stack_t current;

    if (!thread->signal_stack || sigaltstack(NULL, &current) != 0)
        return;
    if (current.ss_sp == thread->signal_stack + GUARD_SIZE &&
        sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, NULL) != 0)
        return;
    munmap(thread->signal_stack, GUARD_SIZE + SIGNAL_STACK_SIZE);
}

static void release_thread(void *data)
{
    struct thread *thread = data;

    signals_block_ticks();
    ticks_stop(&thread->ticks);
    take_back_signal_stack(thread);
}

void sampler_adopt_thread(void)
{
    if (pthread_setspecific(thread_end, &this_thread) != 0)
        return;
    this_thread.id = gettid();
    give_signal_stack(&this_thread);
    signals_admit_ticks();
    ticks_start(&this_thread.ticks, channel->period_ns);
}

/* A child inherits neither timers nor the mappings of perf events. */
static void adopt_forked_process(void)
{
    int saved_errno = errno;

    process = getpid();
    this_thread.ticks = (struct ticks){0};
    sampler_adopt_thread();
    errno = saved_errno;
}

static struct channel *map_channel(void)
{
    const char *path = secure_getenv(CHANNEL_VARIABLE);
    int descriptor = path ? open(path, O_RDWR | O_CLOEXEC | O_NOCTTY | O_NONBLOCK) : -1;
    if (descriptor < 0)
        return NULL;

    /* If the recorder has gone, its path may have come to name some other file. */
    struct stat file;
    void *memory = MAP_FAILED;

    if (fstat(descriptor, &file) == 0 && file.st_size == sizeof(struct channel))
        memory = mmap(NULL, file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, sizeof(struct channel), MADV_DONTDUMP);
    return memory;
}

static void connect_to_recorder(void)
{
    if (pthread_key_create(&thread_end, release_thread) != 0)
        return;
    channel = map_channel();
    if (!channel)
        return;
    process = getpid();
    strncpy(program, basename(modules_note_program()), sizeof program - 1);
    signals_claim(on_tick);
    pthread_atfork(NULL, NULL, adopt_forked_process);
}

bool sampler_is_recording(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, connect_to_recorder);
    return channel && !channel->is_closed;
}

__attribute__((constructor)) static void adopt_main_thread(void)
{
    int saved_errno = errno;

    if (sampler_is_recording())
        sampler_adopt_thread();
    errno = saved_errno;
}
