// Two kinds of request wait for timers, beside frames that have finished or were cancelled.
// Usage: waits SECONDS HEAVY-MS HEAVY-CLIENTS LIGHT-MS LIGHT-CLIENTS [MODE]
// MODE is scatter, arena, compute, unmap, exec or share.
// It says "ready", begins at a line or the end of its input, and ends by printing how many
// milliseconds each kind has waited. With 0 SECONDS, each client has one request that waits from
// before "ready", and the line ends the program.
#include <cerrno>
#include <chrono>
#include <cmath>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <ctime>
#include <functional>
#include <map>
#include <random>
#include <sched.h>
#include <string>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <unistd.h>
#include <vector>

#include "task.hpp"

using Clock = std::chrono::steady_clock;
using Milliseconds = std::chrono::duration<double, std::milli>;

std::multimap<Clock::time_point, std::function<void()>> timers;
Clock::time_point end;
std::string mode;
std::mt19937 random_bits;

void after(Milliseconds delay, std::function<void()> action)
{
    timers.emplace(Clock::now() + duration_cast<Clock::duration>(delay), std::move(action));
}

struct Kind {
    Milliseconds life;
    Milliseconds waited;
};

struct Sleep : std::suspend_always {
    Kind &kind;
    Clock::time_point began = Clock::now();

    void await_suspend(std::coroutine_handle<> sleeper) { after(kind.life, sleeper); }
    void await_resume() { kind.waited += Clock::now() - began; }
};

// Frames are spread over far more memory than they fill, and seldom use a place twice.
struct Scattered {
    static constexpr size_t slot_size = 1024;
    static constexpr size_t slots = 32 * 1024;
    static constexpr size_t few_slots = 512;
    char *memory = static_cast<char *>(mmap(nullptr, slots *slot_size, PROT_READ | PROT_WRITE,
                                            MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    std::vector<bool> is_taken = std::vector<bool>(slots);

    void *take()
    {
        for (;;) {
            size_t slot =
                random_bits() % (mode == "scatter" || mode == "arena" ? slots : few_slots);

            if (!is_taken[slot]) {
                is_taken[slot] = true;
                return memory + slot * slot_size;
            }
        }
    }

    void give_back(void *frame)
    {
        // As an arena does, it leaves the first frames as they were, and never uses them again.
        if (mode == "arena" && end == Clock::time_point())
            return;
        is_taken[(static_cast<char *>(frame) - memory) / slot_size] = false;
        explicit_bzero(frame, slot_size);
    }
} scattered;

// It frees itself without a final suspension, so clang leaves its frame looking suspended.
struct Detached {
    struct promise_type {
        Detached get_return_object() { return {Handle::from_promise(*this)}; }
        std::suspend_never initial_suspend() noexcept { return {}; }
        std::suspend_never final_suspend() noexcept { return {}; }
        void return_void() {}
        void unhandled_exception() { std::terminate(); }

        static void *operator new(size_t size)
        {
            return mode.empty() ? malloc(size) : scattered.take();
        }
        static void operator delete(void *frame)
        {
            mode.empty() ? free(frame) : scattered.give_back(frame);
        }
    };
    using Handle = std::coroutine_handle<promise_type>;

    Handle handle;
};

// A client rests between requests, so that their frames lie freed for a while.
void rest_and_repeat(Detached (*request)(Kind &), Kind &kind)
{
    Milliseconds rest = kind.life * std::uniform_real_distribution(0.0, 0.5)(random_bits);

    if (Clock::now() + rest + kind.life < end)
        after(rest, [request, &kind] { request(kind); });
}

Task<> leaf(Kind &kind)
{
    co_await Sleep{{}, kind}; // @leaf
}

Detached heavy_parent(Kind &kind)
{
    co_await leaf(kind); // @heavy
    rest_and_repeat(heavy_parent, kind);
}

void compute()
{
    for (std::clock_t began = std::clock(); std::clock() - began < CLOCKS_PER_SEC / 5;) {
    }
}

Detached light_parent(Kind &kind)
{
    co_await Sleep{{}, kind}; // @light
    if (mode == "compute")
        compute();
    rest_and_repeat(light_parent, kind);
}

// Of a size that nothing else has.
Detached cancelled()
{
    volatile char buffer[900] = {};

    co_await std::suspend_always{};
    buffer[0] = buffer[1];
}

void cancel_some()
{
    std::vector<Detached> tasks(200);

    for (Detached &task : tasks)
        task = cancelled();
    for (Detached &task : tasks)
        task.handle.destroy();
    explicit_bzero(tasks.data(), tasks.size() * sizeof tasks[0]);
}

// The program fails if it is stopped, since that interrupts sigtimedwait.
void sleep_until(Clock::time_point time)
{
    long ns = std::chrono::nanoseconds(time - Clock::now()).count();
    timespec timeout = {ns / std::nano::den, ns % std::nano::den};
    sigset_t none;

    sigemptyset(&none);
    if (ns > 0 && sigtimedwait(&none, nullptr, &timeout) < 0 && errno == EINTR)
        std::exit(EXIT_FAILURE);
}

void run_timers()
{
    while (!timers.empty()) {
        auto timer = timers.extract(timers.begin());

        sleep_until(timer.key());
        timer.mapped()();
    }
}

// A child that uses this process's memory, as one of vfork does, until this one ends.
void share_memory()
{
    alignas(16) static char stack[64 * 1024];
    auto idle = [](void *) { return prctl(PR_SET_PDEATHSIG, SIGKILL) + pause(); };

    if (clone(idle, std::end(stack), CLONE_VM | SIGCHLD, nullptr) < 0)
        std::exit(EXIT_FAILURE);
}

int main(int argc, char **argv)
{
    Kind heavy{Milliseconds(std::atof(argv[2])), {}};
    Kind light{Milliseconds(std::atof(argv[4])), {}};

    mode = argc > 6 ? argv[6] : "";
    if (mode == "share")
        share_memory();

    bool holds_still = std::atof(argv[1]) == 0;

    for (int i = 0; holds_still && i < std::atoi(argv[3]); i++)
        heavy_parent(heavy);
    for (int i = 0; holds_still && i < std::atoi(argv[5]); i++)
        light_parent(light);
    cancel_some();
    std::puts("ready");
    std::fflush(stdout);
    std::getchar();
    if (holds_still)
        return 0;
    end = Clock::now() + std::chrono::milliseconds(std::lround(1000 * std::atof(argv[1])));
    for (int i = 0; i < std::atoi(argv[3]); i++)
        rest_and_repeat(heavy_parent, heavy);
    for (int i = 0; i < std::atoi(argv[5]); i++)
        rest_and_repeat(light_parent, light);
    run_timers();
    std::printf("waited %.0f %.0f\n", heavy.waited.count(), light.waited.count());
    std::fflush(stdout);
    if (mode == "exec")
        execl(argv[0], "successor", argv[1], argv[2], argv[3], argv[4], argv[5], nullptr);
    if (mode == "unmap") {
        for (int i = 0; i < 100; i++)
            cancelled();
        munmap(scattered.memory, scattered.slots * scattered.slot_size);
        sleep(1);
    }
}
