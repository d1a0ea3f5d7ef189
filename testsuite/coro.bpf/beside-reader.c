/* SPDX-License-Identifier: GPL-3.0-or-later */
/*
 * Preloaded into a program under the oracle. Wherever the oracle takes a trace, which is at every
 * instruction, this takes one with the BPF walker too and compares the two. It does the same for
 * a program that calls `probe`. WALKER names the BPF object. The counts are printed at exit.
 */
#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <dlfcn.h>
#include <err.h>
#include <sframe-coro-bpf.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <ucontext.h>
#include <unistd.h>

enum {
    DIFFERENCES_SHOWN = 5
};

/* The oracle steps through copies of the process, one at a time, so this is shared. */
static struct shared {
    uint64_t pc;
    uint64_t registers[SFRAME_CORO_BPF_REGISTERS];
    struct sframe_coro_bpf_trace trace;
} *exchange;

static struct {
    unsigned long traces;
    unsigned long frames;
    unsigned long awaiters;
    unsigned long differences;
} *counts;

static int program;
static __typeof__(sframe_coro_start_context) *start_reader;

static void walk_in_kernel(const ucontext_t *context)
{
    static const int by_dwarf_number[] = {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI,
                                          REG_RBP, REG_RSP, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                          REG_R12, REG_R13, REG_R14, REG_R15};
    struct bpf_test_run_opts run = {.sz = sizeof run};

    exchange->pc = context->uc_mcontext.gregs[REG_RIP];
    for (int i = 0; i < SFRAME_CORO_BPF_REGISTERS; i++)
        exchange->registers[i] = context->uc_mcontext.gregs[by_dwarf_number[i]];
    if (bpf_prog_test_run_opts(program, &run) != 0)
        err(1, "cannot run the walker");
}

static bool is_same(const struct sframe_coro_frame *read,
                    const struct sframe_coro_bpf_frame *walked)
{
    bool is_suspended = read->kind == SFRAME_CORO_KIND_AWAITER && read->coroutine;

    return read->pc == walked->pc && read->kind == walked->kind &&
           (read->marks | (is_suspended ? SFRAME_CORO_BPF_MARK_SUSPENDED : 0)) == walked->marks;
}

static void compare(struct sframe_coro_cursor cursor)
{
    const struct sframe_coro_bpf_trace *trace = &exchange->trace;
    struct sframe_coro_frame frame = {.size = sizeof frame};
    unsigned depth = 0;
    bool has_more;

    while ((has_more = sframe_coro_next(&cursor, &frame)) && depth < trace->depth &&
           is_same(&frame, &trace->frames[depth])) {
        depth++;
        counts->awaiters += frame.kind == SFRAME_CORO_KIND_AWAITER;
    }
    counts->traces++;
    counts->frames += depth;
    if (!has_more && depth == trace->depth && trace->trace_end == sframe_coro_trace_end(&cursor) &&
        trace->splice_end == sframe_coro_splice_end(&cursor))
        return;
    if (counts->differences++ < DIFFERENCES_SHOWN)
        dprintf(STDERR_FILENO,
                "at offset %#x of file %u, frame %u of %u: reader %#lx (%s, %s), walker %#llx (%s, "
                "%s)\n",
                trace->frames[0].offset, trace->frames[0].file, depth, trace->depth, frame.pc,
                sframe_coro_end_name(sframe_coro_trace_end(&cursor)),
                sframe_coro_end_name(sframe_coro_splice_end(&cursor)),
                depth < trace->depth ? trace->frames[depth].pc : 0,
                sframe_coro_end_name(trace->trace_end), sframe_coro_end_name(trace->splice_end));
}

bool sframe_coro_start_context(struct sframe_coro_cursor *cursor,
                               const struct sframe_coro_options *options, const void *context)
{
    static const void *last_context;
    static greg_t last_pc;
    greg_t pc = ((const ucontext_t *)context)->uc_mcontext.gregs[REG_RIP];
    bool is_started = start_reader(cursor, options, context);

    /* The oracle takes several traces at one instruction. */
    if (!options && (context != last_context || pc != last_pc)) {
        walk_in_kernel(context);
        compare(*cursor);
    }
    last_context = context;
    last_pc = pc;
    return is_started;
}

void probe(void)
{
    struct sframe_coro_cursor cursor;
    ucontext_t context;

    getcontext(&context);
    start_reader(&cursor, NULL, &context);
    walk_in_kernel(&context);
    compare(cursor);
}

__attribute__((constructor)) static void start(void)
{
    const int protection = PROT_READ | PROT_WRITE;
    struct bpf_object *object = bpf_object__open(getenv("WALKER"));

    if (!object || sframe_coro_bpf_reserve(object, 8 << 20) != 0 || bpf_object__load(object) != 0)
        err(1, "cannot load the walker");

    struct sframe_coro_bpf *loader = sframe_coro_bpf_new(object, NULL, NULL);

    if (!loader || sframe_coro_bpf_load_process(loader, getpid()) != 0)
        err(1, "cannot load the tables");
    program = bpf_program__fd(bpf_object__find_program_by_name(object, "walk"));
    exchange = mmap(NULL, sizeof *exchange, protection, MAP_SHARED,
                    bpf_object__find_map_fd_by_name(object, "exchanges"), 0);
    counts = mmap(NULL, sizeof *counts, protection, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    start_reader = dlsym(RTLD_NEXT, "sframe_coro_start_context");
}

__attribute__((destructor)) static void report(void)
{
    fprintf(stderr, "traces: %lu\nframes: %lu\nawaiters: %lu\ndifferences: %lu\n", counts->traces,
            counts->frames, counts->awaiters, counts->differences);
}
