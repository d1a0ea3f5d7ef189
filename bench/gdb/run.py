#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Times gdb's `bt` of many awaiters, beside that of as many native frames without the script.

Usage: bench/gdb/run.py [GDB]...      It needs sframe-coro on PATH.
"""
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

DEPTH = 10_000
BUILDS = [(compiler, level) for compiler in ("g++", "clang++-19") for level in ("-O0", "-O2")]
CLOCK = "python import time; print('clock', time.perf_counter(), time.process_time())"


def time_backtrace(gdb: list[str], program: list[str], mark: str) -> str:
    """The time includes the stop, since the script works out the frames then."""
    commands = ["set print entry-values no", "break main", "run", "break probe", "bt", CLOCK,
                "continue", "bt", CLOCK]
    output = subprocess.check_output(
        [*gdb, "-nx", "-batch", "-iex", "set debuginfod enabled off",
         *(f"-ex={command}" for command in commands), "--args", *program], text=True)
    numbered = [line for line in output.splitlines() if line.startswith("#") and mark in line]
    assert len(numbered) >= DEPTH, output[-2000:]
    start, end = re.findall(r"^clock (\S+) (\S+)$", output, re.MULTILINE)
    elapsed, processor = (float(after) - float(before) for before, after in zip(start, end))
    return f"{elapsed:.2f} ({processor:.2f})"


def main() -> None:
    command = shutil.which("sframe-coro") or sys.exit("sframe-coro is not on PATH")
    script = Path(command).resolve().parents[1] / "share/sframe-coro/sframe-coro-gdb.py"
    flag = subprocess.check_output([command, "flags"], text=True).strip()
    source = Path(__file__).resolve().parents[2] / "testsuite/coro.gdb/programs/deep.cpp"
    print(f"Seconds for bt of {DEPTH}, elapsed (and gdb's CPU time):\n"
          f"{'':16}{'awaiters':>16}{'native frames':>16}")
    with tempfile.TemporaryDirectory() as directory:
        program = f"{directory}/deep"
        for build in BUILDS:
            subprocess.run([*build, "-std=c++20", "-g", flag, source, "-o", program], check=True)
            for gdb in sys.argv[1:] or ["gdb"]:
                spliced = time_backtrace([gdb, f"-x={script}"], [program, str(DEPTH)], "[awaiter]")
                native = time_backtrace([gdb], [program, str(DEPTH), "native"], "recurse")
                print(f"{' '.join(build):16}{spliced:>16}{native:>16}  {gdb}", flush=True)


if __name__ == "__main__":
    main()
