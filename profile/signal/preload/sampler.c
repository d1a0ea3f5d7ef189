/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The signal sampler: the library that `record` preloads into a program. It connects to the
 * recorder, keeps the threads ticking, and takes a sample at each tick.
 */
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "hooks/signals/actions.h"
#include "hooks/signals/threads.h"
#include "profile/share.h"
#include "profile/signal/channel.h"
#include "profile/signal/preload/modules.h"
#include "profile/signal/preload/ticks.h"
#include "support/clock.h"

struct thread {
    pid_t id;
    struct ticks ticks;
    uint64_t last_cost_ns;
    uint64_t pause_end_ns; /* it is not sampled again before then */
    bool has_paused;
};

static struct channel *channel;
static uint32_t slot_count;
static pid_t process;
static char program[SAMPLE_PROGRAM_MAX];
static pthread_key_t thread_end;
/* This model never allocates, so a signal handler can use it. */
static _Thread_local struct thread this_thread __attribute__((tls_model("initial-exec")));

static struct channel_slot *claim_slot(void)
{
    while (channel->next_slot < slot_count) {
        struct channel_slot *slot = &channel->slots[channel->next_slot++ % slot_count];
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

    uint64_t started_ns = clock_ns(CLOCK_MONOTONIC);

    if (started_ns < this_thread.pause_end_ns) {
        this_thread.has_paused = true;
        ticks_pass(&this_thread.ticks, signal);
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
    slot->sample.follows_pause = this_thread.has_paused;
    take_sample(&slot->sample, context);
    atomic_store_explicit(&slot->state, SLOT_READY, memory_order_release);

    uint64_t cost_ns = clock_ns(CLOCK_MONOTONIC) - started_ns;

    this_thread.pause_end_ns = started_ns + walk_interval_ns(&this_thread.last_cost_ns, cost_ns);
    this_thread.has_paused = false;
}

static void on_signal(int number, siginfo_t *signal, void *context)
{
    if (is_tick(signal)) {
        int saved_errno = errno;

        on_tick(signal, context);
        errno = saved_errno;
        return;
    }

    struct sigaction action = sfc_take_program_action(number);

    if (action_has_handler(&action))
        sfc_call_handler(&action, signal, context);
}

static void release_thread(void *data)
{
    struct thread *thread = data;
    sigset_t ticks;

    sigemptyset(&ticks);
    sigaddset(&ticks, TICK_SIGNAL);
    sfc_set_mask(SIG_BLOCK, &ticks, NULL);
    ticks_stop(&thread->ticks);
}

static void adopt_thread(void)
{
    if (channel->is_closed || pthread_setspecific(thread_end, &this_thread) != 0)
        return;
    this_thread.id = gettid();
    ticks_start(&this_thread.ticks, channel->period_ns);
}

/* A child inherits neither timers nor the mappings of perf events. */
static void adopt_forked_process(void)
{
    process = getpid();
    this_thread.ticks = (struct ticks){0};
    sfc_prepare_thread();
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

    slot_count = fstat(descriptor, &file) == 0 ? channel_slots_within(file.st_size) : 0;
    if (slot_count > 0 && (size_t)file.st_size == channel_size(slot_count))
        memory = mmap(NULL, file.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor, 0);
    close(descriptor);
    if (memory == MAP_FAILED)
        return NULL;
    madvise(memory, file.st_size, MADV_DONTDUMP);
    return memory;
}

static void connect_to_recorder(void)
{
    if (pthread_key_create(&thread_end, release_thread) != 0)
        return;
    channel = map_channel();
    if (!channel || channel->is_closed)
        return;
    process = getpid();
    strncpy(program, basename(modules_note_program()), sizeof program - 1);
    sfc_claim_signal(TICK_SIGNAL, (struct signal_claim){
                                      .handler = on_signal,
                                      .is_sent_by_us = true,
                                      .passes_full_mask = true,
                                  });
    if (sfc_watch_threads(adopt_thread) == 0)
        pthread_atfork(NULL, NULL, adopt_forked_process);
}

__attribute__((constructor)) void sfc_start_from_environment(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    int saved_errno = errno;

    pthread_once(&once, connect_to_recorder);
    errno = saved_errno;
}
