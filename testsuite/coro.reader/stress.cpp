// SPDX-License-Identifier: GPL-3.0-or-later
// Traces under the worst conditions. $STRESS_TRACES is how many the profiling signals take.
#include "chains.h"

#include <atomic>
#include <dlfcn.h>
#include <pthread.h>
#include <random>
#include <signal.h>
#include <sys/mman.h>
#include <thread>

static void *call_plugin(int turn, Leaf leaf)
{
    void *library = dlopen(turn % 2 ? "./large.so" : "./small.so", RTLD_NOW);

    CHECK(library != nullptr);

    auto call_back = (int (*)(Leaf))dlsym(library, "call_back");

    call_back(leaf);
    dlclose(library);
    return (void *)call_back;
}

static void library_at_a_dead_ones_address()
{
    void *last = nullptr;
    int reuses = 0;

    for (int turn = 0; turn < 1000; turn++) {
        void *address = call_plugin(turn, [] {
            void *pcs[ROOM];
            static int first_count = trace_here().count;

            for (int repeat = 0; repeat < 3; repeat++)
                CHECK_EQUAL(sframe_coro_backtrace(pcs, ROOM), first_count - 1);
            CHECK_EQUAL(trace_here().count, first_count);
        });
        reuses += address == last;
        last = address;
    }
    CHECK(reuses > 0);
}

// The same function in the program, whose frame is as large as that of small.so.
namespace own
{
#include "plugin.c" // NOLINT(bugprone-suspicious-include): it has to be the very same source
}

// dlclose unmaps a library before the loader forgets it. A trace that comes in between must leave
// the library alone, though the last one from the same place went through it.
static void library_being_closed_is_not_on_the_stack()
{
    static void *last_place;
    static int count;
    void *library = dlopen("./small.so", RTLD_NOW);
    int (*volatile call)(Leaf) = (int (*)(Leaf))dlsym(library, "call_back");
    Dl_info info;
    Leaf leaf = [] {
        void *pcs[ROOM];

        CHECK(!last_place || last_place == pcs);
        last_place = pcs;
        count = sframe_coro_backtrace(pcs, ROOM);
    };

    CHECK(dladdr((void *)call, &info) != 0);
    for (int turn = 0; turn < 5000; turn++)
        call(leaf);

    int count_through_library = count;

    CHECK(mprotect(info.dli_fbase, 1, PROT_NONE) == 0);
    call = own::call_back;
    call(leaf);
    CHECK_EQUAL(count, count_through_library);
    CHECK(mprotect(info.dli_fbase, 1, PROT_READ) == 0);
}

// Overwrites words of the live stack with nearby values, code addresses and noise.
NOINLINE static void corrupt_and_trace()
{
    constexpr size_t words = 128;
    static uint64_t original[words];
    static std::mt19937_64 random(1);
    static int cut_short;
    void *pcs[ROOM];
    auto *stack = (volatile uint64_t *)__builtin_dwarf_cfa() - 1;
    int whole = sframe_coro_backtrace(pcs, ROOM);

    for (size_t word = 0; word < words; word++)
        original[word] = stack[word];
    for (int turn = 0; turn < 100000; turn++) {
        for (uint64_t left = 1 + random() % 24; left > 0; left--) {
            uint64_t choices[] = {random(),
                                  random() >> 17,
                                  original[random() % words],
                                  (uint64_t)&stack[random() % words],
                                  original[random() % words] + random() % 4096 - 2048,
                                  (uint64_t)qsort + random() % 1000000};

            stack[random() % words] = choices[random() % COUNT_OF(choices)];
        }
        cut_short += sframe_coro_backtrace(pcs, ROOM) < whole;
        for (size_t word = 0; word < words; word++)
            stack[word] = original[word];
    }
    CHECK(cut_short > 10000);
}

static void corrupted_stacks()
{
    under_awaiters(3, [] {
        volatile char above[8] = {};

        corrupt_and_trace();
        (void)above[0];
    });
}

// The last awaiter is a copy, in a page that another thread maps and unmaps.
static void frames_freed_by_another_thread()
{
    under_awaiters(2, [] {
        constexpr size_t size = 4096;
        constexpr int flags = MAP_PRIVATE | MAP_ANONYMOUS;
        void *page = mmap(nullptr, size, PROT_READ | PROT_WRITE, flags, -1, 0);
        std::atomic<bool> is_done = false;
        void *original = chain[2].address();
        int native_count = trace_here(SFRAME_CORO_NO_SPLICE).count - 1;
        int seen[3] = {};

        memcpy(page, original, 64);
        chain[1].promise().continuation = std::coroutine_handle<>::from_address(page);

        std::thread other([&] {
            for (int turn = 0; !is_done; turn++)
                mprotect(page, size, turn % 2 ? PROT_READ : PROT_NONE);
        });
        for (int turn = 0; turn < 20000 || !seen[1] || !seen[2]; turn++) {
            // Only a whole trace at once may be read under the guard.
            void *pcs[ROOM];
            int count = turn % 2 ? sframe_coro_backtrace(pcs, ROOM) - native_count
                                 : int(trace_here().awaiters.size());

            CHECK(count == 1 || count == 2);
            seen[count]++;
        }
        is_done = true;
        other.join();
        chain[1].promise().continuation = chain[2];
    });
}

static std::atomic<long> traces;
static std::atomic<long> spliced_traces;
static thread_local volatile int true_awaiters = -1; // if the leaf is at work
static thread_local volatile int most_awaiters;
static thread_local uint64_t outermost;
static thread_local timer_t timer;

// Not periodic: a trace that takes longer than the period would leave the thread no time to move.
static int start_timer()
{
    constexpr itimerspec once = {{0, 0}, {0, 60000}};

    return timer_settime(timer, 0, &once, nullptr);
}

// Every awaiter is at nest's one co_await of itself, and there are no more than exist.
static void take_sample(int, siginfo_t *, void *context)
{
    static thread_local uint64_t awaiter_pc;
    sframe_coro_cursor cursor;
    uint64_t pcs[ROOM];
    uint8_t marks[ROOM];
    int awaiters = 0;

    sframe_coro_start_context(&cursor, nullptr, context);

    int count = sframe_coro_collect(&cursor, pcs, marks, ROOM);

    for (int index = 0; index < count; index++) {
        if (!(marks[index] & SFRAME_CORO_MARK_AWAITER))
            continue;
        awaiters++;
        if (awaiter_pc == 0)
            awaiter_pc = pcs[index];
        CHECK_EQUAL(pcs[index], awaiter_pc);
    }
    CHECK(awaiters <= most_awaiters);
    if (true_awaiters >= 0)
        CHECK_EQUAL(awaiters, true_awaiters);
    if (sframe_coro_trace_end(&cursor) == SFRAME_CORO_END_COMPLETE)
        CHECK_EQUAL(pcs[count - 1], outermost);
    spliced_traces += awaiters > 0;
    traces++;
    start_timer();
}

static void work()
{
    true_awaiters = most_awaiters;
    for (volatile int spin = 0; spin < 500; spin = spin + 1)
        continue;
    true_awaiters = -1;
}

static void churn(long wanted)
{
    Trace own = trace_here();
    sigevent event = {};

    outermost = own.frames[own.count - 1].pc;
    event.sigev_notify = SIGEV_THREAD_ID;
    event.sigev_signo = SIGPROF;
    event._sigev_un._tid = gettid();
    CHECK(timer_create(CLOCK_MONOTONIC, &event, &timer) == 0);
    CHECK(start_timer() == 0);
    for (int turn = 0; traces < wanted; turn++) {
        most_awaiters = turn % 13;
        under_awaiters(most_awaiters, work);
        if (turn % 64 == 0)
            under_awaiters(most_awaiters, [] { call_plugin((int)traces, work); });
    }
    timer_delete(timer);
}

static void profiling_signals()
{
    const char *text = getenv("STRESS_TRACES");
    long wanted = text ? atol(text) : 100000;
    struct sigaction action = {};
    std::vector<std::thread> threads(3);

    action.sa_sigaction = take_sample;
    action.sa_flags = SA_SIGINFO | SA_RESTART;
    sigaction(SIGPROF, &action, nullptr);
    for (std::thread &thread : threads)
        thread = std::thread(churn, wanted);
    for (std::thread &thread : threads)
        thread.join();
    CHECK(spliced_traces > wanted / 20);
}

MAIN(SCENARIO(library_at_a_dead_ones_address), SCENARIO(library_being_closed_is_not_on_the_stack),
     SCENARIO(corrupted_stacks), SCENARIO(frames_freed_by_another_thread),
     SCENARIO(profiling_signals))
