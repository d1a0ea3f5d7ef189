#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Compares profiles of `sframe-coro record --wait` with the waits that the program itself timed.

Needs g++, and sframe-coro on PATH. Usage: wait-accuracy.py [ROUNDS]
"""
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

SECONDS = 10
SOURCE = Path(__file__).parents[2] / "testsuite/coro.record/waits.cpp"
# For each of two kinds of request, the milliseconds that one lives and the number of clients.
CASES = [(1, 60, 1, 20), (1000, 60, 1000, 20), (1, 60, 1000, 20), (1000, 60, 1, 20)]


def errors(program: Path, case: tuple[int, ...]) -> tuple[float, float]:
    """Of the first kind's share, in points, and of the total time, in percent."""
    profile = program.with_name("-".join(map(str, case)) + ".folded")
    command = ["sframe-coro", "record", "--wait", "-F", "1000", "-o", str(profile), "--",
               str(program), *map(str, (SECONDS, *case))]
    said = subprocess.run(command, input="", capture_output=True, text=True, check=True).stdout
    heavy, light = map(float, said.split()[-2:])
    weights = {line: int(line.split()[-1]) for line in profile.read_text().splitlines()}
    total = sum(weights.values())
    share = sum(weight for line, weight in weights.items() if "heavy_parent" in line) / total
    return 100 * (share - heavy / (heavy + light)), 100 * (total / (heavy + light) - 1)


def main() -> None:
    count = int(sys.argv[1]) if sys.argv[1:] else 5
    with tempfile.TemporaryDirectory() as directory, ThreadPoolExecutor(len(CASES)) as pool:
        program = Path(directory) / "waits"
        flag = subprocess.check_output(["sframe-coro", "flags"], text=True).strip()
        subprocess.run(["g++", "-std=c++20", "-O2", "-g", flag, SOURCE, "-o", program], check=True)
        rounds = [list(pool.map(lambda case: errors(program, case), CASES)) for _ in range(count)]
    print(f"range of {count} runs:\n{'lives, ms':16}{'share, points':18}total, %")
    for case, results in zip(CASES, zip(*rounds)):
        print(f"{case[0]} and {case[2]}".ljust(16) + "".join(
            f"{min(each):+.1f} to {max(each):+.1f}".ljust(18) for each in zip(*results)))


if __name__ == "__main__":
    main()
