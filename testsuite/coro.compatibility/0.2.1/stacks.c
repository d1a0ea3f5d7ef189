/* SPDX-License-Identifier: MIT */
/*
 * A small profiler on the BPF walker. It runs a command, and prints a stack for each 10 ms of its
 * CPU time, as addresses for addr2line. Usage: stacks BPF-OBJECT COMMAND [ARGUMENT...]
 */
#include <bpf/libbpf.h>
#include <err.h>
#include <linux/perf_event.h>
#include <sframe-coro-bpf.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

static int print_trace(void *loader, void *bytes, size_t size)
{
    static struct sframe_coro_bpf_trace trace;

    memcpy(&trace, bytes, size);
    sframe_coro_bpf_complete(loader, &trace);
    printf("thread %u: %s\n", trace.tid, sframe_coro_end_name(trace.trace_end));
    for (unsigned i = 0; i < trace.depth; i++) {
        const struct sframe_coro_bpf_frame *frame = &trace.frames[i];
        const struct sframe_coro_bpf_file *file = sframe_coro_bpf_file(loader, frame->file);
        bool is_exact = frame->marks & SFRAME_CORO_MARK_EXACT_PC;
        unsigned long address = file ? file->lowest_address + frame->offset : frame->pc;

        printf("  %-9s %s %#lx\n", sframe_coro_kind_name(frame->kind), file ? file->path : "?",
               is_exact ? address : address - 1);
    }
    return 0;
}

/* The clock is inherited by a child, and starts at its exec. */
static void attach_to_children(const struct bpf_program *program)
{
    struct perf_event_attr event = {
        .size = sizeof event,
        .type = PERF_TYPE_SOFTWARE,
        .config = PERF_COUNT_SW_TASK_CLOCK,
        .sample_period = 10 * 1000 * 1000,
        .disabled = true,
        .inherit = true,
        .enable_on_exec = true,
    };
    int clock = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);

    if (clock < 0 || ioctl(clock, PERF_EVENT_IOC_SET_BPF, bpf_program__fd(program)) != 0)
        err(1, "cannot attach to a perf clock");
}

int main(int argc, char **argv)
{
    if (argc < 3)
        errx(2, "usage: stacks BPF-OBJECT COMMAND [ARGUMENT...]");

    struct bpf_object *object = bpf_object__open(argv[1]);

    if (!object || bpf_object__load(object) != 0)
        err(1, "cannot load %s", argv[1]);

    struct sframe_coro_bpf *loader = sframe_coro_bpf_new(object, NULL, NULL);
    struct ring_buffer *traces = ring_buffer__new(bpf_object__find_map_fd_by_name(object, "traces"),
                                                  print_trace, loader, NULL);

    if (!loader || !traces)
        err(1, "cannot set the walker up");
    attach_to_children(bpf_object__find_program_by_name(object, "on_tick"));
    if (fork() == 0) {
        execvp(argv[2], argv + 2);
        err(127, "cannot run %s", argv[2]);
    }
    while (waitpid(-1, NULL, WNOHANG) == 0)
        ring_buffer__poll(traces, 100);
    ring_buffer__consume(traces);
    ring_buffer__free(traces);
    sframe_coro_bpf_free(loader);
    bpf_object__close(object);
    return 0;
}
