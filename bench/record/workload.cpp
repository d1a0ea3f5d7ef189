// SPDX-License-Identifier: GPL-3.0-or-later
// Computes under a chain of eight awaiters, in laps of fixed work that span some twenty ticks. It
// prints the lower quartile of their seconds, which leaves out laps that other processes spoil.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <vector>

#include "testsuite/coro.record/task.hpp"

constexpr int awaiters = 8;
constexpr int laps = 11;
constexpr int steps_per_lap = 15'000'000;

Task<> compute(int depth)
{
    if (depth > 0) {
        co_await compute(depth - 1);
        co_return;
    }
    std::uint64_t state = 1;
    for (int i = 0; i < steps_per_lap; i++) {
        state = state * 6364136223846793005U + 1;
        asm volatile("" : "+r"(state));
    }
}

int main()
{
    std::vector<std::chrono::duration<double>> times;

    // The benchmark attaches its profiler between these two lines.
    std::puts("ready");
    std::fflush(stdout);
    std::getchar();
    for (int lap = 0; lap < laps; lap++) {
        auto start = std::chrono::steady_clock::now();
        compute(awaiters).run();
        times.emplace_back(std::chrono::steady_clock::now() - start);
    }
    std::ranges::sort(times);
    std::printf("%.9f\n", times[laps / 4].count());
}
