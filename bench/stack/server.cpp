// SPDX-License-Identifier: GPL-3.0-or-later
// A hung server to look at. Usage: server THREADS CHAINS HEAP-MIB
// For each line of input it prints the longest time, in milliseconds, that it was kept from
// running.
#include <atomic>
#include <chrono>
#include <cstdio>
#include <string>
#include <sys/epoll.h>
#include <sys/prctl.h>
#include <thread>
#include <vector>

#include "../../testsuite/cases/task.h"
#include "../heap.h"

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
        std::this_thread::sleep_for(std::chrono::microseconds(200));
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
