"""Writes a random program of coroutines that await each other from all kinds of control flow.

Usage: random-program.py SEED COROUTINES [AWAITS-IN-THE-LONGEST]

Each co_await hands its own line number down, so the innermost coroutine can print the lines that
its trace must hold.
"""
import random
import sys

PRELUDE = r"""#include "task.h"
#include <stdio.h>

struct Chain {
    int line;
    const Chain *up;
};
#define HERE (Chain{__LINE__, &chain})

// Starts at once, so clang runs its first stretch in the ramp.
struct Eager {
    struct promise_type : PlainLink {
        int value = 0;
        Eager get_return_object() { return {Handle::from_promise(*this)}; }
        std::suspend_never initial_suspend() noexcept { return {}; }
        HandBack final_suspend() noexcept { return {}; }
        void return_value(int result) { value = result; }
        void unhandled_exception() { abort(); }
    };
    using Handle = std::coroutine_handle<promise_type>;
    Handle handle;
    Eager(Handle own) : handle(own) {}
    Eager(Eager &&other) : handle(other.handle) { other.handle = {}; }
    ~Eager() { if (handle) handle.destroy(); }
    bool await_ready() { return handle.done(); }
    void await_suspend(std::coroutine_handle<> waiting) { handle.promise().continuation = waiting; }
    int await_resume() { return handle.promise().value; }
};

volatile int sink;
unsigned dice = 1;
[[gnu::noinline]] int roll(int sides) { return (dice = dice * 1103515245 + 12345) / 65536 % sides; }
[[gnu::noinline]] void use(void *memory) { asm volatile("" : : "r"(memory) : "memory"); }
[[gnu::noinline]] void maybe_throw() { if (roll(2)) throw Failure{1}; }
struct Guard { ~Guard() { use(this); } };
[[gnu::always_inline]] inline void realign() { alignas(64) char line[64]; use(line); }
[[gnu::always_inline]] inline void fill() { long wide[40] = {}; use(wide); }

Task leaf(Chain chain)
{
    co_await Pause{};
    printf("lines:");
    for (const Chain *link = &chain; link->up; link = link->up)
        printf(" %d", link->line);
    printf("\n");
    probe();
    co_return 1;
}
"""

# GCC 12 miscompiles a co_await in the condition of an if.
SIMPLE = ["AWAIT;", "sink = AWAIT;", "sink = AWAIT > 9 ? 0 : roll(2);", "sink = roll(AWAIT + 2);"]
FILLERS = ["realign();", "fill();", "sink = roll(9);", "co_await Pause{};"]
COMPOUND = [
    ["if (roll(2)) {", None, "} else {", None, "}"],
    ["for (int i = roll(2); i < 2; i++) {", None, "}"],
    ["try {", None, "maybe_throw();", "} catch (const Failure &) {", "sink = 1;", "}"],
    ["{ Guard guard;", None, "}"],
    ["switch (roll(6)) {", "case 0:", None, "break;", "case 1: sink = 4; break;", "case 2:", None,
     "case 3: use(0); break;", "case 4: sink = roll(3); break;", "default:", None, "}"],
]


def simple(callees):
    return random.choice(SIMPLE).replace("AWAIT", f"co_await {random.choice(callees)}(HERE)")


def statement(callees, depth):
    kind = random.random()
    if kind < 0.2:
        return [random.choice(FILLERS)]
    if depth == 0 or kind < 0.6:
        return [simple(callees)]
    lines = []
    for line in random.choice(COMPOUND):
        lines += [line] if line else statement(callees, depth - 1)
    return lines


def coroutine(name, body, result="Task", linkage=""):
    print(f"{linkage}{result} {name}(Chain chain)", "{", *body, "co_return 1;", "}", sep="\n")


def main(seed, count, longest=0):
    random.seed(seed)
    print(PRELUDE)
    layers = [["leaf"], [], [], []]
    for number in range(count):
        layer = 1 + number * 3 // count
        body = []
        for _ in range(random.randint(1, 3)):
            body += statement(layers[layer - 1], 2)
        coroutine(f"step{number}", body, random.choice(["Task", "Task", "Eager"]),
                  random.choice(["", "[[maybe_unused]] static "]))
        layers[layer].append(f"step{number}")

    names = layers[1] + layers[2] + layers[3] + ["leaf"] * longest
    coroutine("all", [f"co_await {name}(HERE);" for name in names])
    print("int main() { Task task = all({}); run_loop(task.handle); return !task.handle.done(); }")


main(*map(int, sys.argv[1:]))
