#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Prints a random program of coroutines for the oracle. The same seed gives the same program."""
import argparse
import random
import re

TASK_TYPES = [
    "Lazy",
    "Lazy",
    "Task<Transfer, Transfer, Padding<200>>",
    "Task<Transfer, Transfer, Queued>",
    "Task<Transfer, Transfer, KnowsAwaited>",
    "Task<Call, Call>",
    "Task<Call, Transfer, Padding<24>>",
    "Task<Post, Post>",
    "Task<Post, Execute, Queued>",
    "Task<Transfer, Post, KnowsAwaited>",
    "Task<Eager, Transfer>",
    "Task<Eager, Call, Padding<40>>",
    "Future<UnionState, Transfer>",
    "Future<VariantState, Call>",
    "Future<WordState, Post>",
    "Sender<false>",
    "Sender<true>",
]
# Their promise has the awaiter, and no other way to a coroutine.
PLAIN_TASK_TYPES = [name for name in TASK_TYPES
                    if not re.search("Future|Sender|Queued|KnowsAwaited", name)]

# The members that lead to coroutines get other names, most of them misleading.
MEMBERS = ["awaiter", "awaited", "sibling", "own_handle", "spawner", "state", "gate", "receiver",
           "waiters"]
MEMBER_NAMES = ["next", "next_", "m_next", "prev", "parent", "child", "continuation", "caller",
                "callee", "previous", "link_", "coro_", "q", "zzz"]

# In these, CALL is a call of another coroutine, BLOCK more statements, and NUMBER a constant.
AWAITS = [
    "co_await CALL;",
    "x += co_await CALL;",
    "x = mix(co_await CALL);",
    "{\nunsigned got = co_await CALL;\nx ^= got * y;\n}",
    "{\nauto task = CALL;\ny = mix(y);\nx += co_await task;\n}",
    "co_await CALL;\nco_await CALL;",
    "if (x % 7 == 0)\nco_return co_await CALL;",
    "co_await Hurry{{}, y % 2 == 0};",
    "co_await Requeue{};",
    "co_await Pause{{}, x % 2 == 0};",
    "co_await MaybePause{{}, y % 2 == 0};",
    "{\nauto source = values(x);\nx += co_await source;\ny += co_await source;\n}",
]
JOINS = [
    "{\nJoin<Counter<int>> both(CALL, CALL);\nco_await both;\n}",
    "{\nJoin<Latch> both(CALL, CALL);\nco_await both;\n}",
    "{\nJoin<CountingCallback, Callback> both(CALL, CALL);\nco_await both;\n}",
    "{\nJoin<Race> either(CALL, CALL);\nco_await either;\n}",
    "{\nShared shared = make_shared_task(CALL);\n"
    "Join<Latch> both(wait_for_shared(shared), wait_for_shared(shared));\nco_await both;\n}",
]
DECOYS = [
    "run_stacked(CALL, CALL);",
    "run_relayed(CALL, CALL);",
    "{\nSpawn spawn(CALL);\nco_await spawn;\n}",
]
DEATHS = [
    "if (is_fated())\ndie(x);",
    "if (is_fated())\ndie(crowd_registers(y));",
    "if (is_fated())\ndie_coldly(mix(x) + mix(y));",
    "if (x % 2 == 0 && throws_left-- > 0)\nfail(y);",
]
WORK = [
    "x = mix(x + NUMBER);",
    "y = y * NUMBER + (x >> 3);",
    "x += crowd_registers(y);",
    "y += use_aligned_buffer(x);",
    "x += use_alloca(y);",
    "{\nBlock block;\nblock.words[x % 40] = y;\nBlock copy = block;\nx += inspect(&copy);\n}",
    "y += static_cast<unsigned>(x % 1000 / 3.5 + mix(y) % 100 * 0.25);",
    "if (x % 3 == 0)\ny = rarely(y);",
    "if (x == 0xdeadbeef)\nabort();",
    "maybe_throw(x);",
    "y += wait_for(nested(x));",
]
COMPOUNDS = [
    "if (mix(x) % 2 == 0) {\nBLOCK\n}",
    "if (y % 3 == 0) {\nBLOCK\n} else {\nBLOCK\n}",
    "for (unsigned i = 0; i <= y % 2; i++) {\nBLOCK\n}",
    "switch (mix(x) % 6) {\n" + "".join(f"case {n}:\nBLOCK\nbreak;\n" for n in range(5)) + "}",
    "try {\nBLOCK\nmaybe_throw(y);\n} catch (const Failure &failure) {\nx += mix(failure.code);\n}",
    "{\nGuard guard{x};\nBLOCK\n}",
]

PREAMBLE = """\
#include "decoys.h"
#include "futures.h"
#include "joins.h"

static Lazy values(unsigned x)
{
co_yield mix(x);
co_await Pause{};
co_yield mix(x + 1);
co_return 0;
}

static Lazy nested(unsigned x)
{
co_return co_await values(x);
}
"""

ENDING = """\
static Lazy call_each(unsigned x)
{
STARTS
co_return x;
}

static Lazy round_of(unsigned x)
{
co_return co_await call_each(x);
}

static void run_rounds()
{
for (unsigned round = 0; round < ROUNDS; round++) {
throws_left = 4;
deaths_left = 2;
wait_for(round_of(mix(round)));
}
}

ORACLE_MAIN(run_rounds)
"""


class Writer:
    def __init__(self, seed: int, is_plain: bool) -> None:
        self.task_types = PLAIN_TASK_TYPES if is_plain else TASK_TYPES
        self.join_weight = 0 if is_plain else 2
        self.decoy_weight = 0 if is_plain else 1
        self.random = random.Random(seed)
        self.callees = ["nested"]

    def fill(self, template: str, depth: int) -> str:
        makers = {
            "CALL": lambda: f"{self.random.choice(self.callees)}(x + y)",
            "NUMBER": lambda: str(self.random.randrange(3, 1000)),
            "BLOCK": lambda: self.block(depth + 1, self.random.randint(1, 2)),
        }
        for name, make in makers.items():
            first, *rest = template.split(name)
            template = first + "".join(make() + piece for piece in rest)
        return template

    def block(self, depth: int, length: int) -> str:
        weights = [8, 8, 4 - 2 * depth, self.join_weight, self.decoy_weight, 1]
        kinds = self.random.choices([AWAITS, WORK, COMPOUNDS, JOINS, DECOYS, DEATHS], weights,
                                    k=length)
        return "\n".join(self.fill(self.random.choice(kind), depth) for kind in kinds)

    def renamings(self) -> str:
        names = self.random.sample(MEMBER_NAMES, len(MEMBERS))
        return "\n".join(f"#define {member} {name}" for member, name in zip(MEMBERS, names))

    def coroutine(self, name: str) -> str:
        prefix = self.random.choice(["", "static ", "inline ", "[[gnu::noinline]] "])
        body = self.block(0, self.random.randint(1, 7))
        self.callees.append(name)
        return (f"{prefix}{self.random.choice(self.task_types)} {name}(unsigned x)\n{{\n"
                f"unsigned y = x / 3;\nif (fuel-- <= 0)\nco_return y;\n{body}\n"
                "co_return x + y;\n}\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("seed", type=int)
    parser.add_argument("--coroutines", type=int, default=20)
    parser.add_argument("--rounds", type=int, default=4)
    parser.add_argument("--plain", action="store_true", help="plain tasks, with no joins or decoys")
    arguments = parser.parse_args()
    writer = Writer(arguments.seed, arguments.plain)
    names = [f"task{number}" for number in range(arguments.coroutines)]
    starts = [f"fuel = 4;\ntry {{\nx += co_await {name}(mix(x));\n}} catch (Failure) {{\n}}"
              for name in names]

    print(writer.renamings())
    print(PREAMBLE)
    for name in names:
        print(writer.coroutine(name))
    print(ENDING.replace("STARTS", "\n".join(starts)).replace("ROUNDS", str(arguments.rounds)))


if __name__ == "__main__":
    main()
