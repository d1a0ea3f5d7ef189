#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Times finishing beside GNU ld, on generated programs of 1,000 and 10,000 coroutines.

Needs sframe-coro on PATH. The objects are kept in DIRECTORY. The units of a program differ only in
their namespace, so one is compiled, and the others are assembled from its text.
"""
import argparse
import os
import re
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

CASES = Path(__file__).resolve().parent.parent / "testsuite" / "cases"
COROUTINES_IN_UNIT = 100
COROUTINES_OF_ONE_TYPE = 10
FIRST_UNIT = "unit000"

BODIES = [
    """int first = co_await {callee}(n + {number});
    co_return first + consume(n);""",
    """int total = 0;
    for (int i = 0; i < n; i++) {{
        total += co_await {callee}(i);
        if (consume(total) == {number})
            co_await Pause{{}};
    }}
    co_return total;""",
    """try {{
        n = co_await {callee}(n);
        n += co_await {callee}(consume({number}));
    }} catch (const Failure &failure) {{
        n = consume(failure.code);
    }}
    co_return n;""",
    """switch (consume(n)) {{
    case 0:
        co_await Pause{{}};
        break;
    case {number} + 1:
        n = co_await {callee}(n);
        break;
    default:
        n = consume(co_await {callee}(-n));
    }}
    co_return n;""",
]


@dataclass
class Cost:
    seconds: float
    megabytes: float


def unit_source() -> str:
    lines = [
        '#include "task.h"',
        "int consume(int);",
        f"namespace {FIRST_UNIT} {{",
        "template <int Kind> struct Link : PlainLink { char padding[8 * Kind + 1]; };",
        "Task step0(int n) { co_return consume(n); }",
    ]
    for number in range(1, COROUTINES_IN_UNIT):
        body = BODIES[number % len(BODIES)].format(callee=f"step{number - 1}", number=number)
        task = f"BasicTask<Link<{number // COROUTINES_OF_ONE_TYPE}>>"
        lines.append(f"{task} step{number}(int n)\n{{\n    {body}\n}}")
    return "\n".join(lines + ["}", ""])


def translate(compiler: str, path: Path, text: str, suffix: str, *options: str) -> Path:
    """Compiles or assembles the text, unless an earlier run has."""
    output = path.with_suffix(suffix)
    if not (output.exists() and path.read_text() == text):
        output.unlink(missing_ok=True)
        unfinished = output.with_suffix(f".{os.getpid()}")
        path.write_text(text)
        subprocess.run([compiler, *options, path, "-o", unfinished], check=True)
        unfinished.rename(output)
    return output


def compile_program(compiler: str, directory: Path, coroutines: int) -> list[Path]:
    options = ["-std=c++20", "-O2", "-g", f"-I{CASES}"]
    main_source = "int consume(int n) { return n; }\nint main() {}\n"
    first = translate(compiler, directory / f"{FIRST_UNIT}.cpp", unit_source(), ".text", "-S",
                      *options).read_text()

    def assemble(unit: int) -> Path:
        name = f"unit{unit:03}"
        return translate(compiler, directory / f"{name}.s", first.replace(FIRST_UNIT, name), ".o",
                         "-c", "-w")

    with ThreadPoolExecutor(os.cpu_count()) as pool:
        units = list(pool.map(assemble, range(coroutines // COROUTINES_IN_UNIT)))
    return [translate(compiler, directory / "main.cpp", main_source, ".o", "-c", *options), *units]


def cost_of(command: list[str | Path]) -> Cost:
    """Wall time, and the peak memory of the largest process."""
    started = time.perf_counter()
    _, status, usage = os.wait4(os.posix_spawnp(command[0], tuple(command), os.environ), 0)
    if status != 0:
        raise SystemExit(f"{command[0]} failed")
    return Cost(time.perf_counter() - started, usage.ru_maxrss / 1024)


def section_sizes(binary: Path) -> dict[str, int]:
    listing = subprocess.check_output(["size", "-A", binary], text=True)
    return {name: int(size) for name, size in re.findall(r"^(\.\S+) +(\d+)", listing, re.M)}


def measure(compiler: str, objects: list[Path], coroutines: int, rounds: int) -> None:
    """Prints one program's row of the table in doc/performance.md."""
    plain = objects[0].with_name(f"plain-{coroutines}")
    flagged = plain.with_name(f"flagged-{coroutines}")
    flag = subprocess.check_output(["sframe-coro", "flags"], text=True).strip()
    link: list[str | Path] = [compiler, "-fuse-ld=bfd", *objects, "-o"]
    commands: dict[str, list[str | Path]] = {
        "link with GNU ld": [*link, plain],
        "link with the flag": [*link, flagged, flag],
        "finishing alone": ["sframe-coro", "annotate", "-o", f"{plain}.annotated", plain],
    }
    samples = [{name: cost_of(command) for name, command in commands.items()}
               for _ in range(rounds)]
    best = {name: min((sample[name] for sample in samples), key=lambda cost: cost.seconds)
            for name in commands}

    linking, with_flag, finishing = best.values()
    table = section_sizes(flagged)[".sframe_coro"]
    print(f"| {coroutines:,} coroutines, {compiler} | {linking.seconds:.2f} s "
          f"| {with_flag.seconds:.2f} s | {finishing.seconds:.2f} s "
          f"| {finishing.seconds / linking.seconds:.2f} | {finishing.megabytes:.0f} MB "
          f"| {table / coroutines:.0f} bytes |", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("directory", type=Path)
    parser.add_argument("--compiler", action="append", help="by default g++ and clang++-19")
    parser.add_argument("--rounds", type=int, default=3, help="the best counts; 0 only compiles")
    arguments = parser.parse_args()

    if arguments.rounds > 0:
        print("| Program | GNU ld | With the flag | Finishing | Over ld | Memory | Table |")
    for compiler in arguments.compiler or ("g++", "clang++-19"):
        directory = arguments.directory / Path(compiler).name
        directory.mkdir(parents=True, exist_ok=True)
        for count in (1000, 10000):
            objects = compile_program(compiler, directory, count)
            if arguments.rounds > 0:
                measure(compiler, objects, count, arguments.rounds)


if __name__ == "__main__":
    main()
