/* SPDX-License-Identifier: GPL-3.0-or-later */
/* Loads tick.bpf.c, starts its clocks, and turns its messages into samples. */
#include "profile/bpf/sampler.h"

#include <errno.h>
#include <libiberty/libiberty.h>
#include <stdio.h>
#include <string.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <unistd.h>

#include "bpf/loader/loader.h"
#include "inspect/proc-files.h"
#include "profile/bpf/clocks.h"
#include "profile/bpf/message.h"
#include "profile/bpf/tick.skel.h"
#include "profile/kernel-symbols.h"

#define KERNEL_BTF "/sys/kernel/btf/vmlinux"

enum {
    SMALLEST_RING = 4 << 20,
    RING_PER_PROCESSOR = 256 << 10,
};

_Static_assert((int)MESSAGE_PROGRAM_MAX == (int)SAMPLE_PROGRAM_MAX, "a name is copied whole");

struct loaded_file {
    struct object_file *object;
    unsigned module; /* in the profile, once a frame is in it */
};

struct kernel_sampler {
    struct recording *recording;
    bool is_of_all;
    struct tick_bpf *tick;
    struct sframe_coro_bpf *loader;
    struct ring_buffer *messages;
    struct clocks clocks;
    VECTOR(struct loaded_file) files; /* by the loader's number, less 1 */
};

/* A file is opened when it is first seen, since it may be deleted before the end. */
static void open_file(void *data, unsigned number, int process, int descriptor,
                      const struct sframe_coro_bpf_file *file)
{
    struct kernel_sampler *sampler = data;
    struct symbolizer *symbolizer = sampler->recording->symbolizer;
    char *root = xasprintf("/proc/%d/root", process);
    char *opened = xasprintf("/proc/self/fd/%d", descriptor);
    struct object_request request = {file->path, root, opened,
                                     build_id_from(file->build_id, file->build_id_size)};
    struct object_file *object = descriptor < 0 ? symbolizer_open_own_vdso(symbolizer)
                                                : symbolizer_open(symbolizer, &request);

    (void)number;
    VECTOR_PUSH(&sampler->files, (struct loaded_file){.object = object});
    free(opened);
    free(root);
}

static struct sample_frame locate(struct kernel_sampler *sampler,
                                  const struct sframe_coro_bpf_frame *walked)
{
    const struct sframe_coro_bpf_file *file = sframe_coro_bpf_file(sampler->loader, walked->file);
    struct sample_frame frame = {
        .is_awaiter = walked->kind == SFRAME_CORO_KIND_AWAITER,
        .is_suspended = (walked->marks & SFRAME_CORO_BPF_MARK_SUSPENDED) != 0,
        .has_no_line = (walked->marks & SFRAME_CORO_MARK_NO_LINE) != 0,
    };

    if (!file)
        return frame;

    struct loaded_file *loaded = &sampler->files.items[walked->file - 1];

    if (loaded->module == SAMPLE_NO_MODULE)
        loaded->module = profile_add_module(&sampler->recording->profile, loaded->object);
    frame.module = loaded->module;
    frame.address =
        file->lowest_address + walked->offset - !(walked->marks & SFRAME_CORO_MARK_EXACT_PC);
    return frame;
}

static void add_kernel_frames(struct recording *recording, const struct message *message,
                              struct sample *sample)
{
    struct profile *profile = &recording->profile;
    const char *addresses = (const char *)&message->trace.frames[message->trace.depth];

    if (message->kernel_depth > 0 && profile->kernel_module == SAMPLE_NO_MODULE)
        profile->kernel_module =
            profile_add_module(profile, symbolizer_open_image(recording->symbolizer, KERNEL_NAME,
                                                              KERNEL_NAME, sizeof KERNEL_NAME));
    for (size_t i = 0; i < message->kernel_depth; i++) {
        uint64_t address;

        memcpy(&address, addresses + i * sizeof address, sizeof address);
        sample->frames[sample->depth++] =
            (struct sample_frame){.module = profile->kernel_module, .address = address - (i > 0)};
    }
}

static int take_message(void *data, void *bytes, size_t size)
{
    struct kernel_sampler *sampler = data;
    struct message message;
    const struct sframe_coro_bpf_trace *trace = &message.trace;
    struct sample sample;

    memcpy(&message, bytes, MIN(size, sizeof message));
    sframe_coro_bpf_complete(sampler->loader, &message.trace);

    memset(&sample, 0, offsetof(struct sample, frames));
    memcpy(sample.program, message.program, sizeof sample.program);
    sample.pid = (int32_t)trace->pid;
    sample.tid = (int32_t)trace->tid;
    sample.periods = message.periods;
    sample.follows_pause = message.periods > 1;
    sample.source = TICKS_BPF;
    sample.trace_end = trace->lacks_tables ? SAMPLE_END_NOT_LOADED : trace->trace_end;
    sample.splice_end = trace->splice_end;
    add_kernel_frames(sampler->recording, &message, &sample);
    if (sample.depth + trace->depth > SAMPLE_DEPTH_MAX)
        sample.trace_end = SFRAME_CORO_END_LIMIT;
    for (size_t i = 0; i < trace->depth && sample.depth < SAMPLE_DEPTH_MAX; i++) {
        sample.frames[sample.depth++] = locate(sampler, &trace->frames[i]);
        if (trace->frames[i].kind != SFRAME_CORO_KIND_NATIVE)
            sample.task_depth = sample.depth;
    }
    if (sample.depth == 0)
        sample.frames[sample.depth++] = (struct sample_frame){.module = SAMPLE_NO_MODULE};
    recording_add(sampler->recording, &sample);
    return 0;
}

static uint32_t ring_size(void)
{
    uint32_t size = SMALLEST_RING;

    while (size / RING_PER_PROCESSOR < (uint32_t)MAX(libbpf_num_possible_cpus(), 0))
        size *= 2;
    return size;
}

static bool explain_refusal(int error, struct problem *problem)
{
    if (error == EPERM)
        return fail(problem,
                    "BPF needs CAP_BPF and CAP_PERFMON, which root has outside a container");
    if (error == ENOSYS)
        return fail(problem, "BPF needs a system call which this kernel does not offer");
    if (error == ENOMEM)
        return fail(problem, "BPF got too little memory; lower --table-memory");
    if (access(KERNEL_BTF, R_OK) != 0)
        return fail(problem, "BPF needs " KERNEL_BTF ", which this kernel does not offer");
    return fail(problem, "this kernel refused the BPF program (%s); it needs Linux 6.1 or later",
                strerror(error));
}

static bool load_program(struct kernel_sampler *sampler, size_t table_bytes,
                         struct problem *problem)
{
    const struct recording *recording = sampler->recording;

    libbpf_set_print(NULL);
    sampler->tick = tick_bpf__open();

    struct tick_bpf *tick = sampler->tick;

    if (!tick)
        return explain_refusal(errno, problem);
    tick->rodata->period_ns = recording->profile.period_ns;
    tick->rodata->walk_flags = recording->splices ? 0 : SFRAME_CORO_NO_SPLICE;
    tick->rodata->has_kernel_frames = kernel_symbols_are_readable();
    bpf_map__set_max_entries(tick->maps.messages, ring_size());
    sframe_coro_bpf_reserve(tick->obj, table_bytes);
    if (tick_bpf__load(tick) != 0)
        return explain_refusal(errno, problem);
    sampler->loader = sframe_coro_bpf_new(tick->obj, open_file, sampler);
    if (sampler->loader)
        sampler->messages =
            ring_buffer__new(bpf_map__fd(tick->maps.messages), take_message, sampler, NULL);
    sampler->clocks.program = bpf_program__fd(tick->progs.on_tick);
    sampler->clocks.period_ns = recording->profile.period_ns;
    return sampler->messages || explain_refusal(errno, problem);
}

/* The first file of that name on the path is most likely the one that will run. */
static void prepare_for_command(struct kernel_sampler *sampler, const char *command)
{
    const char *path = getenv("PATH");

    if (strchr(command, '/') || !path) {
        sframe_coro_bpf_load_file(sampler->loader, command);
        return;
    }

    char *directories = xstrdup(path);
    char *rest = directories;
    bool is_found = false;

    for (char *directory; !is_found && (directory = strsep(&rest, ":"));) {
        char *candidate = concat(directory, "/", command, NULL);

        is_found = sframe_coro_bpf_load_file(sampler->loader, candidate) == 0;
        free(candidate);
    }
    free(directories);
}

static bool has_running_thread(pid_t process)
{
    pid_list threads = proc_threads(process);
    bool has = false;

    VECTOR_FOR_EACH (thread, &threads)
        has = has || proc_thread_state(process, *thread) == 'R';
    VECTOR_FREE(&threads);
    return has;
}

/* They would all need their tables at once, and each one's stacks be cut until its turn came. */
static void prepare_for_busy_processes(struct kernel_sampler *sampler)
{
    pid_list processes = proc_processes();

    VECTOR_FOR_EACH (process, &processes) {
        if (has_running_thread(*process))
            kernel_sampler_prepare_for(sampler, *process);
    }
    VECTOR_FREE(&processes);
}

static void release(struct kernel_sampler *sampler)
{
    clocks_close(&sampler->clocks);
    ring_buffer__free(sampler->messages);
    sframe_coro_bpf_free(sampler->loader);
    tick_bpf__destroy(sampler->tick);
    VECTOR_FREE(&sampler->files);
    free(sampler);
}

struct kernel_sampler *kernel_sampler_new(struct recording *recording, struct kernel_target target,
                                          struct problem *problem)
{
    struct kernel_sampler *sampler = XCNEW(struct kernel_sampler);
    struct rlimit locked_memory;

    sampler->recording = recording;
    sampler->is_of_all = !target.command && !target.process;
    getrlimit(RLIMIT_MEMLOCK, &locked_memory);

    bool is_loaded = load_program(sampler, target.table_bytes, problem);

    /* libbpf may have raised it, and a command would inherit that. */
    setrlimit(RLIMIT_MEMLOCK, &locked_memory);
    if (is_loaded) {
        /* Most programs have the C library that this one has. */
        kernel_sampler_prepare_for(sampler, target.process ? target.process : getpid());
        if (target.command)
            prepare_for_command(sampler, target.command);
        if (sampler->is_of_all)
            prepare_for_busy_processes(sampler);
        if (clocks_open(&sampler->clocks, target, problem))
            return sampler;
    }
    release(sampler);
    return NULL;
}

int kernel_sampler_descriptor(const struct kernel_sampler *sampler)
{
    return bpf_map__fd(sampler->tick->maps.messages);
}

void kernel_sampler_drain(struct kernel_sampler *sampler)
{
    ring_buffer__consume(sampler->messages);
}

void kernel_sampler_prepare_for(struct kernel_sampler *sampler, pid_t process)
{
    sframe_coro_bpf_load_process(sampler->loader, process);
}

static void list_files_left_out(struct kernel_sampler *sampler)
{
    sfc_loader_wait(sampler->loader);
    for (size_t i = 0; i < sampler->files.count; i++) {
        const struct loaded_file *loaded = &sampler->files.items[i];

        if (loaded->module != SAMPLE_NO_MODULE &&
            sframe_coro_bpf_file(sampler->loader, i + 1)->is_left_out)
            VECTOR_PUSH(&sampler->recording->files_left_out, loaded->object);
    }
}

void kernel_sampler_finish(struct kernel_sampler *sampler)
{
    if (!sampler->is_of_all)
        sampler->recording->used_ns = clocks_elapsed_ns(&sampler->clocks);
    clocks_close(&sampler->clocks);
    kernel_sampler_drain(sampler);
    sampler->recording->lost_samples = sampler->tick->bss->lost_samples;
    list_files_left_out(sampler);
    release(sampler);
}
