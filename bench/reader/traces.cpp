// SPDX-License-Identifier: GPL-3.0-or-later
// Times traces of 32 native frames, with and without awaiters, beside other unwinders. The tracers
// take turns, and each small batch of traces counts at the least time that it took in any round, so
// that other work on the machine leaves the figures alone.
#include "paths.h"
#include "timing.h"

#include "../../libsframe-coro/arch/system-call.h"
#include "../../testsuite/cases/task.h"
#include "../../testsuite/coro.reader/system-calls.h"

#define UNW_LOCAL_ONLY
#include <algorithm>
#include <cmath>
#include <cstring>
#include <dlfcn.h>
#include <functional>
#include <libunwind.h>
#include <numeric>
#include <random>
#include <sys/uio.h>
#include <vector>

namespace
{

constexpr int native_frames = 32;
constexpr int awaiters = 8;
constexpr int room = 128;
constexpr int rounds = 4 * ROUNDS;
constexpr size_t path_count = 4096;
constexpr size_t chain_count = 256;
constexpr size_t stacks_in_batch = 64;

// The tracers.

using Trace = int(void **pcs, int max);

int trace_nothing(void **, int)
{
    return 0;
}

// The C library keeps no frame pointer, so the walk ends by count.
int walk_frame_pointers(void **pcs, int max)
{
    auto **frame = static_cast<void **>(__builtin_frame_address(0));
    int count = 0;

    for (; count < max && count < native_frames - 2; frame = static_cast<void **>(frame[0]))
        pcs[count++] = frame[1];
    return count;
}

// These two have a frame of their own, which is left out of the comparison.
int collect_trusted(void **pcs, int max)
{
    static const sframe_coro_options options = {sizeof options, SFRAME_CORO_TRUST_LINKS, 0, {}};
    sframe_coro_cursor cursor;

    sframe_coro_start(&cursor, &options);
    return sframe_coro_collect(&cursor, reinterpret_cast<uint64_t *>(pcs - 1), nullptr, max) - 1;
}

int walk_cursor(void **pcs, int max)
{
    sframe_coro_cursor cursor;
    sframe_coro_frame frame = {};
    int count = -1;

    frame.size = sizeof frame;
    sframe_coro_start(&cursor, nullptr);
    while (count < max && sframe_coro_next(&cursor, &frame))
        pcs[count++] = reinterpret_cast<void *>(frame.pc);
    return count;
}

struct Tracer {
    const char *name;
    Trace *trace;
    bool splices = false;
    sframe_coro_reading reading = SFRAME_CORO_READ_AUTO;
    std::vector<double> batches = {}; // the least time of each
    double best = INFINITY;           // for one trace
    int count = 0;
    void *pcs[1 + room] = {};
};

// What runs at the bottom of a stack.

Tracer *tracer;
int repeats;
size_t visited;
std::vector<double> elapsed; // in each batch of this round

int time_traces(void *)
{
    double start = now_ns();

    for (int repeat = 0; repeat < repeats; repeat++)
        tracer->count = tracer->trace(tracer->pcs + 1, room);

    double end = now_ns();

    elapsed[visited++ / stacks_in_batch] += end - start;
    return 0;
}

int (*bottom)(void *) = time_traces;

// How long a path makes the whole stack 32 deep, if it starts where this is called.
[[gnu::noinline]] int path_length()
{
    void *pcs[room];

    return native_frames - unw_backtrace(pcs, room);
}

// The stacks.

std::vector<path> paths(path_count);

[[gnu::noinline]] void visit_paths(size_t count)
{
    int length = path_length();

    for (size_t index = 0; index < count; index++)
        descend(&paths[index], length, bottom, nullptr);
}

// Gives frames random places in 4 MiB.
struct Scattered : PlainLink {
    static constexpr size_t slot_size = 208;
    static inline std::vector<char> heap = std::vector<char>(4 << 20);
    static inline std::vector<size_t> slots;

    static void *operator new(size_t size)
    {
        require(size <= slot_size && !slots.empty(), "there is a place for each frame");
        size_t slot = slots.back();
        slots.pop_back();
        return &heap[slot * slot_size];
    }
    static void operator delete(void *) {}
};

// NOLINTBEGIN(misc-no-recursion): each awaiter is a coroutine of its own
template <class AnyTask, int left> AnyTask chain()
{
    co_await Pause{};
    if constexpr (left > 0) {
        co_await chain<AnyTask, left - 1>();
    } else {
        for (int length = path_length();;) {
            descend(&paths[0], length, bottom, nullptr);
            co_await Pause{};
        }
    }
    co_return 0;
}
// NOLINTEND(misc-no-recursion)

// Returns the innermost coroutine, which has not yet traced.
template <class AnyTask> std::coroutine_handle<> make_chain()
{
    auto *task = new AnyTask(chain<AnyTask, awaiters>());

    paused = task->handle;
    for (int level = 0; level <= awaiters; level++)
        paused.resume();
    return paused;
}

std::vector<std::coroutine_handle<>> chains;

// The last has its frames from malloc, and the others have theirs scattered.
[[gnu::noinline]] void visit_chains(size_t count)
{
    for (size_t index = 0; index < count; index++)
        (count == 1 ? chains.back() : chains[index]).resume();
}

// The measurements.

struct Work {
    const char *name;
    void (*visit)(size_t count);
    size_t stacks;
    int repeats; // on each
    int awaiters;
};

// Native frames must agree, and every awaiter must be a coroutine of its own between them.
void check(const Tracer &ours, const Tracer &reference, int spliced)
{
    std::vector<void *> native(reference.pcs + 1, reference.pcs + 1 + reference.count);
    std::vector<void *> all(ours.pcs + 1, ours.pcs + 1 + ours.count);
    auto first = std::mismatch(native.begin(), native.end(), all.begin(), all.end()).second;

    require(reference.count == native_frames, "a trace has 32 native frames");
    require(ours.count == native_frames + spliced, "every awaiter is found");
    require(all.end() - first >= spliced, "the awaiters are among the native frames");

    std::vector<void *> found(first, first + spliced);

    std::sort(found.begin(), found.end());
    require(std::adjacent_find(found.begin(), found.end()) == found.end(), "the awaiters differ");
    all.erase(first, first + spliced);
    require(all == native, "the traces agree");
}

void keep_least(Tracer &each, const Work &work)
{
    std::vector<double> &batches = each.batches;

    batches.resize(elapsed.size(), INFINITY);
    std::transform(batches.begin(), batches.end(), elapsed.begin(), batches.begin(), least);
    each.best = std::accumulate(batches.begin(), batches.end(), 0.0) / work.stacks / work.repeats;
}

// The first tracer does nothing: its time, that of reading the clock, is taken off the others'.
void measure(const Work &work, std::vector<Tracer> &tracers)
{
    volatile size_t count = tracers.size(); // keeps the loop rolled, so that all have one stack

    for (int round = 0; round < rounds; round++) {
        for (size_t index = 0; index < count; index++) {
            tracer = &tracers[index];
            // The slowest are not worth so many rounds.
            if (round >= ROUNDS && tracer->best * work.stacks * work.repeats > 5e6)
                continue;
            sframe_coro_set_reading(tracer->reading);
            repeats = work.repeats;
            visited = 0;
            elapsed.assign((work.stacks + stacks_in_batch - 1) / stacks_in_batch, 0);
            work.visit(work.stacks);
            keep_least(*tracer, work);
        }
    }
    for (size_t index = tracers.size(); index-- > 0;)
        tracers[index].best -= tracers[0].best;
}

// Each is a column of the table in doc/performance.md.
const Work works[] = {
    {"One stack", visit_paths, 1, 200, 0},
    {"Random paths", visit_paths, path_count, 1, 0},
    {"One chain", visit_chains, 1, 200, awaiters},
    {"256 chains", visit_chains, chain_count, 1, awaiters},
};

using Row = std::vector<double>;

// The rows of all the tracers but the first. With `checks`, the second is the reference.
std::vector<Row> measure_rows(const std::vector<Tracer> &fresh, bool checks)
{
    std::vector<Row> rows(fresh.size() - 1);

    for (const Work &work : works) {
        std::vector<Tracer> tracers = fresh;

        measure(work, tracers);
        for (size_t index = 1; index < tracers.size(); index++) {
            if (checks)
                check(tracers[index], tracers[1], tracers[index].splices ? work.awaiters : 0);
            rows[index - 1].push_back(tracers[index].best);
        }
    }
    return rows;
}

void print_heading(const char *title)
{
    printf("| %-36s |", title);
    for (const Work &work : works)
        printf(" %12s |", work.name);
    printf("\n");
}

void print_row(const char *name, const Row &row, int decimals)
{
    printf("| %-36s |", name);
    for (double figure : row)
        printf(" %12.*f |", decimals, figure);
    printf("\n");
}

void print_speed(const char *name, const Row &ours, Row peers)
{
    std::transform(peers.begin(), peers.end(), ours.begin(), peers.begin(), std::divides());
    print_row(name, peers, 2);
}

void time_floor()
{
    const Tracer floor = {"frame pointers", walk_frame_pointers};

    print_heading("Nanoseconds for a trace");
    print_row(floor.name, measure_rows({{"", trace_nothing}, floor}, false)[0], 0);
}

void compare()
{
    enum {
        UNW,
        LIBC,
        DEFAULT,
        GUARDED,
        TRUSTED
    };
    // libunwind has a backtrace of its own, which would take the place of this one.
    auto *libc = reinterpret_cast<Trace *>(dlsym(dlopen("libc.so.6", RTLD_NOW), "backtrace"));
    const std::vector<Tracer> tracers = {
        {"", trace_nothing},
        {"unw_backtrace", unw_backtrace},
        {"backtrace", libc},
        {"sframe_coro_backtrace", sframe_coro_backtrace, true},
        {"guarded reads", sframe_coro_backtrace, true, SFRAME_CORO_READ_GUARDED},
        {"trusted links", collect_trusted, true},
        {"sframe_coro_next", walk_cursor, true},
    };
    const std::vector<Row> rows = measure_rows(tracers, true);

    for (size_t index = 0; index < rows.size(); index++)
        print_row(tracers[index + 1].name, rows[index], 0);
    printf("\n");
    print_heading("Times as fast");
    print_speed("default, against backtrace", rows[DEFAULT], rows[LIBC]);
    print_speed("default, against unw_backtrace", rows[DEFAULT], rows[UNW]);
    print_speed("guarded reads, against unw_backtrace", rows[GUARDED], rows[UNW]);
    print_speed("trusted links, against unw_backtrace", rows[TRUSTED], rows[UNW]);
    printf("\n");
}

template <class AnyTask> void count_calls_for_new_chains(const char *name)
{
    constexpr int samples = 16;
    static int total;

    sframe_coro_set_reading(SFRAME_CORO_READ_AUTO);
    total = 0;
    bottom = [](void *) { return total += count_calls(0); };
    for (int sample = 0; sample < samples; sample++)
        make_chain<AnyTask>().resume();
    bottom = time_traces;
    printf("%-51s %8.1f system calls\n", name, double(total) / samples);
}

// What a trace asks of the kernel, with nothing else: the floors of guarded and default reads.
int check_signals(void **pcs, int)
{
    constexpr long mask_size = 8;

    return int(host_system_call(SYS_rt_sigprocmask, SIG_BLOCK, nullptr, pcs, mask_size) +
               host_system_call(SYS_rt_sigaction, SIGSEGV, nullptr, pcs, mask_size));
}

constexpr int block_size = 128;

int copy_one_block(void **, int)
{
    static const pid_t self = getpid();
    alignas(block_size) static char blocks[2][block_size];
    iovec from = {blocks[0], block_size};
    iovec to = {blocks[1], block_size};

    return int(process_vm_writev(self, &from, 1, &to, 1, 0));
}

void time_system_calls()
{
    std::vector<Tracer> tracers = {{"", trace_nothing},
                                   {"the guard's two", check_signals},
                                   {"process_vm_writev", copy_one_block}};

    measure({"", visit_paths, 1, 100, 0}, tracers);
    require(tracers[1].count == 0 && tracers[2].count == block_size, "the calls succeed");
    for (size_t index = 1; index < tracers.size(); index++)
        report("System calls alone", tracers[index].name, tracers[index].best);
}

} // namespace

int main(int argc, char **argv) // NOLINT(bugprone-exception-escape): no task here fails
{
    unsigned seed = 1;

    for (path &each : paths)
        choose_path(&each, &seed);
    Scattered::slots.resize(Scattered::heap.size() / Scattered::slot_size);
    std::iota(Scattered::slots.begin(), Scattered::slots.end(), 0);
    std::shuffle(Scattered::slots.begin(), Scattered::slots.end(), std::mt19937(seed));
    while (chains.size() < chain_count)
        chains.push_back(make_chain<BasicTask<Scattered>>());
    chains.push_back(make_chain<Task>());

    if (argc > 1 && strcmp(argv[1], "--frame-pointers") == 0) {
        time_floor();
        return 0;
    }
    compare();
    count_calls_for_new_chains<Task>("A chain never seen, from malloc");
    count_calls_for_new_chains<BasicTask<Scattered>>("A chain never seen, scattered");
    time_system_calls();
}
