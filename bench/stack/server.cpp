// SPDX-License-Identifier: GPL-3.0-or-later
// A hung server to look at. Usage: server THREADS CHAINS HEAP-MIB
// For each line of input it prints the longest time, in milliseconds, that it was kept from
// running.
#include <atomic>
#include <chrono>
#include <cstdio>
#include <random>
#include <string>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <thread>
#include <vector>

#include "../../testsuite/cases/task.h"

using Clock = std::chrono::steady_clock;

std::atomic<double> longest_gap;

Task read_row()
{
    co_await Pause{};
    co_return 0;
}

Task run_query()
{
    co_return co_await read_row();
}

Task handle_request()
{
    co_return co_await run_query();
}

[[gnu::noinline]] int wait_for_events(int depth, int poller)
{
    epoll_event event;
    volatile int result = 0;

    if (depth > 0)
        result = wait_for_events(depth - 1, poller);
    while (epoll_wait(poller, &event, 1, -1) < 0) {
    }
    return result;
}

void watch_the_clock()
{
    for (Clock::time_point before = Clock::now();;) {
        Clock::time_point now = Clock::now();
        double gap = std::chrono::duration<double, std::milli>(now - before).count();

        if (gap > longest_gap)
            longest_gap = gap;
        before = now;
    }
}

// Blocks of 32 to 544 bytes, of which every other word is a pointer and the rest random.
void fill_heap(size_t bytes)
{
    static std::mt19937_64 random;
    static uint64_t *previous;

    for (size_t filled = 0; filled < bytes;) {
        size_t words = 4 + random() % 33 * 2;
        auto *block = new uint64_t[words];

        for (size_t i = 0; i < words; i++)
            block[i] = i % 2 ? random() : reinterpret_cast<uint64_t>(previous);
        previous = block;
        filled += words * sizeof *block;
    }
}

int main(int argc, char **argv)
{
    if (argc != 4)
        return EXIT_FAILURE;

    int threads = std::stoi(argv[1]);
    size_t chains = std::stoul(argv[2]);
    int poller = epoll_create1(0);
    std::vector<Task> requests;

    for (size_t i = 0; i < chains; i++) {
        requests.emplace_back(handle_request()).handle.resume();
        fill_heap((std::stoul(argv[3]) << 20) / chains);
    }
    if (threads > 1)
        std::thread(watch_the_clock).detach();
    for (int i = 2; i < threads; i++)
        std::thread(wait_for_events, 8, poller).detach();
    prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY);
    for (int c = getchar(); c != EOF; c = getchar()) {
        printf("%f\n", longest_gap.exchange(0));
        fflush(stdout);
    }
    _Exit(EXIT_SUCCESS);
}
