// SPDX-License-Identifier: GPL-3.0-or-later
// Computes under a stack of 40 frames, half of them awaiters, and prints how much longer that took
// than the work alone. A lap spans some twenty ticks, and is made of pieces of fixed work that are
// so short that most see no tick. So the median piece gives the processor's speed during that very
// lap, which on a shared host varies by more than a profiler costs.
#include <algorithm>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <vector>

#include "testsuite/coro.record/task.hpp"

using Clock = std::chrono::steady_clock;

constexpr int awaiters = 20;
constexpr int calls =
    14; // the running coroutine, its lap, and main with its callers make up the rest
constexpr int laps = 15;
constexpr int pieces_per_lap = 1000;
constexpr int steps_per_piece = 15'000;

static std::vector<double> ratios;

[[gnu::noinline]] static void run_lap()
{
    static Clock::duration pieces[pieces_per_lap];
    const auto start = Clock::now();
    auto last = start;
    std::uint64_t state = 1;

    for (auto &piece : pieces) {
        for (int i = 0; i < steps_per_piece; i++) {
            state = state * 6364136223846793005U + 1;
            asm volatile("" : "+r"(state));
        }
        auto now = Clock::now();
        piece = now - last;
        last = now;
    }
    std::ranges::sort(pieces);
    ratios.push_back(std::chrono::duration<double>(last - start) /
                     (pieces_per_lap * pieces[pieces_per_lap / 2]));
}

template <int depth> [[gnu::noinline]] static void call()
{
    if constexpr (depth > 1)
        call<depth - 1>();
    else
        run_lap();
    asm volatile("");
}

Task<> await(int depth)
{
    if (depth > 0) {
        co_await await(depth - 1);
        co_return;
    }
    for (int lap = 0; lap < laps; lap++)
        call<calls>();
}

int main()
{
    // The benchmark attaches its profiler between these two lines.
    std::puts("ready");
    std::fflush(stdout);
    std::getchar();
    await(awaiters).run();
    // The lower quartile leaves out laps that other processes spoil.
    std::ranges::sort(ratios);
    std::printf("%.9f\n", ratios[laps / 4]);
}
