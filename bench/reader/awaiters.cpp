// SPDX-License-Identifier: GPL-3.0-or-later
// Times traces from the end of a chain of awaiters, under 32 native frames.
#include "paths.h"
#include "timing.h"

#include "../../testsuite/cases/task.h"

#include <cmath>
#include <execinfo.h>
#include <sframe-coro.h>

namespace
{

constexpr int native_frames = 32;
constexpr int room = 256;

struct Timing {
    double ns = INFINITY;
    int frames = 0;
};

struct Timings {
    Timing safe, trusted, libc;
};

template <class Trace> Timing measure(Trace trace)
{
    constexpr int repeats = 400;
    Timing timing;

    for (int round = 0; round < ROUNDS; round++) {
        double start = now_ns();
        for (int repeat = 0; repeat < repeats; repeat++)
            timing.frames = trace();
        timing.ns = least(timing.ns, (now_ns() - start) / repeats);
    }
    return timing;
}

int measure_all(void *data)
{
    auto &timings = *static_cast<Timings *>(data);
    void *pcs[room];
    uint64_t addresses[room];

    timings.safe = measure([&] { return sframe_coro_backtrace(pcs, room); });
    timings.trusted = measure([&] {
        sframe_coro_options options = {sizeof options, SFRAME_CORO_TRUST_LINKS, 0, nullptr};
        sframe_coro_cursor cursor;

        sframe_coro_start(&cursor, &options);
        return sframe_coro_collect(&cursor, addresses, nullptr, room);
    });
    timings.libc = measure([&] { return backtrace(pcs, room); });
    return 0;
}

// Each awaiter is a coroutine of its own, with two places to wait at.
template <int awaiters> Task chain(Timings &timings)
{
    if constexpr (awaiters == 0) {
        void *pcs[room];
        path native;
        unsigned seed = 1;

        choose_path(&native, &seed);
        descend(&native, native_frames - 1 - backtrace(pcs, room), measure_all, &timings);
    } else {
        co_await Pause{};
        co_await chain<awaiters - 1>(timings);
    }
    co_return 0;
}

template <int awaiters> Timings time_chain()
{
    Timings timings;

    run(chain<awaiters>(timings), 0);
    require(timings.safe.frames == timings.libc.frames + awaiters, "every awaiter is found");
    require(timings.trusted.frames == timings.safe.frames, "trusted reads find the same");
    return timings;
}

} // namespace

int main() // NOLINT(bugprone-exception-escape): no task here fails
{
    Timings shallow = time_chain<8>();
    Timings deep = time_chain<72>();
    const char *whole = "32 native frames and a known chain of 8";

    report(whole, "read safely", shallow.safe.ns);
    report(whole, "trusted reads", shallow.trusted.ns);
    report("Those native frames alone", "backtrace", shallow.libc.ns);
    report("Each further awaiter", "read safely", (deep.safe.ns - shallow.safe.ns) / 64);
    report("Each further awaiter", "trusted reads", (deep.trusted.ns - shallow.trusted.ns) / 64);
}
