/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * The channel is a memory file that samplers open through the recorder's entry in /proc. So the
 * program inherits no descriptor, and nothing is left behind if the recorder is killed. The program
 * can write all over the channel, so whatever is read from it is copied and then checked.
 */
#include "profile/signal/collector.h"

#include <errno.h>
#include <fcntl.h>
#include <libiberty/libiberty.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "hooks/markup/wording.h"
#include "inspect/preload.h"
#include "inspect/proc-files.h"
#include "profile/signal/channel.h"
#include "support/install.h"

#define CHANNEL_NAME "sframe-coro-channel"

enum {
    FEWEST_SLOTS = 128
};

struct collector {
    struct recording *recording;
    struct channel *channel;
    int channel_file;
    int sampler_file;
    char *channel_path;
    char *sampler_path;
    uint32_t slot_count;
    uint32_t slots_touched;
    uint16_t profile_modules[CHANNEL_MODULES]; /* for each of the channel's, once it is opened */
    struct interned senders;                   /* the processes heard from in the last drain */
};

static char *path_of_descriptor(int descriptor)
{
    return xasprintf("/proc/%d/fd/%d", getpid(), descriptor);
}

static bool find_sampler(struct collector *collector, struct problem *problem)
{
    collector->sampler_path = install_path(INSTALL_PKGLIB, "sampler.so");
    collector->sampler_file = open(collector->sampler_path, O_RDONLY | O_CLOEXEC);
    if (collector->sampler_file < 0)
        return fail(problem, "cannot open %s: %s; install " PACKAGE_NAME " again",
                    collector->sampler_path, strerror(errno));
    if (strpbrk(collector->sampler_path, PRELOAD_SPECIAL_CHARACTERS)) {
        free(collector->sampler_path);
        collector->sampler_path = path_of_descriptor(collector->sampler_file);
    }
    return true;
}

static bool make_channel(struct collector *collector, struct problem *problem)
{
    struct rlimit file_size = {RLIM_INFINITY, RLIM_INFINITY};

    getrlimit(RLIMIT_FSIZE, &file_size);
    collector->slot_count = channel_slots_within(file_size.rlim_cur);
    if (collector->slot_count < FEWEST_SLOTS)
        return fail(problem, "cannot share memory with the program unless ulimit -f allows %zu KiB",
                    howmany(channel_size(FEWEST_SLOTS), 1024));

    size_t size = channel_size(collector->slot_count);
    int file = memfd_create(CHANNEL_NAME, MFD_CLOEXEC);
    struct channel *channel = MAP_FAILED;

    collector->channel_file = file;
    if (file >= 0 && ftruncate(file, (off_t)size) == 0)
        channel = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    if (channel == MAP_FAILED)
        return fail(problem, "cannot share memory with the program: %s", strerror(errno));
    channel->period_ns = collector->recording->profile.period_ns;
    channel->splices = collector->recording->splices;
    collector->channel = channel;
    collector->channel_path = path_of_descriptor(file);
    return true;
}

struct collector *collector_new(struct recording *recording, struct problem *problem)
{
    struct collector *collector = XNEW(struct collector);

    *collector = (struct collector){.recording = recording, .channel_file = -1};
    if (find_sampler(collector, problem) && make_channel(collector, problem))
        return collector;
    collector_free(collector);
    return NULL;
}

void collector_close(struct collector *collector)
{
    collector->channel->is_closed = true;
}

void collector_free(struct collector *collector)
{
    if (collector->channel)
        munmap(collector->channel, channel_size(collector->slot_count));
    if (collector->channel_file >= 0)
        close(collector->channel_file);
    if (collector->sampler_file >= 0)
        close(collector->sampler_file);
    interned_free(&collector->senders);
    free(collector->channel_path);
    free(collector->sampler_path);
    free(collector);
}

void collector_prepare_environment(const struct collector *collector)
{
    setenv(CHANNEL_VARIABLE, collector->channel_path, true);
    preload_library(collector->sampler_path);
}

static struct object_file *open_module(struct symbolizer *symbolizer,
                                       const struct channel_module *module)
{
    char *path = xstrndup(module->path, sizeof module->path - 1);
    struct object_request request = {.path = path};
    size_t build_id_size = module->build_id_size;

    request.build_id.size = MIN(build_id_size, sizeof module->build_id);
    memcpy(request.build_id.bytes, module->build_id, request.build_id.size);

    struct object_file *file = strcmp(path, VDSO_NAME) == 0 ? symbolizer_open_own_vdso(symbolizer)
                                                            : symbolizer_open(symbolizer, &request);
    free(path);
    return file;
}

/* A file is opened when it is first seen, since it may be deleted before the end. */
static unsigned profile_module(struct collector *collector, unsigned channel_module)
{
    if (channel_module == SAMPLE_NO_MODULE || channel_module > CHANNEL_MODULES)
        return SAMPLE_NO_MODULE;

    struct recording *recording = collector->recording;
    const struct channel_module *module = &collector->channel->modules[channel_module - 1];
    uint16_t *known = &collector->profile_modules[channel_module - 1];

    if (*known == SAMPLE_NO_MODULE && module->is_ready)
        *known =
            profile_add_module(&recording->profile, open_module(recording->symbolizer, module));
    return *known;
}

static void collect(struct collector *collector, const struct sample *shared)
{
    struct sample sample;

    memcpy(&sample, shared, offsetof(struct sample, frames));
    if (sample.depth > SAMPLE_DEPTH_MAX || sample.source >= TICK_SOURCE_COUNT) {
        collector->recording->lost_samples++;
        return;
    }
    sample.program[sizeof sample.program - 1] = '\0';
    for (size_t i = 0; i < sample.depth; i++) {
        sample.frames[i] = shared->frames[i];
        sample.frames[i].module = profile_module(collector, sample.frames[i].module);
    }
    interned_index(&collector->senders, &sample.pid, sizeof sample.pid);
    recording_add(collector->recording, &sample);
}

void collector_drain(struct collector *collector)
{
    struct channel *channel = collector->channel;
    uint32_t claimed = atomic_exchange(&channel->next_slot, 0);

    interned_free(&collector->senders);
    collector->slots_touched = MAX(collector->slots_touched, MIN(claimed, collector->slot_count));
    for (uint32_t i = 0; i < collector->slots_touched; i++) {
        struct channel_slot *slot = &channel->slots[i];

        if (slot->state == SLOT_READY) {
            collect(collector, &slot->sample);
            slot->state = SLOT_FREE;
        }
    }
    collector->recording->lost_samples += atomic_exchange(&channel->lost_samples, 0);
}

bool collector_reaches(const struct collector *collector, pid_t process)
{
    if (interned_has(&collector->senders, &process, sizeof process))
        return true;

    char *maps = proc_read(process, "maps", NULL);
    bool is_mapped = maps && strstr(maps, "/memfd:" CHANNEL_NAME);

    free(maps);
    return is_mapped;
}
