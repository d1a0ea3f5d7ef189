#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""How much a program with 40 frames slows under `sframe-coro record` and under perf, at 1 kHz.

Needs g++ and perf, sframe-coro on PATH, and the right to use BPF. Usage: overhead.py [ROUNDS]
"""
import pathlib
import re
import statistics
import subprocess
import sys
import tempfile
import time

HERE = pathlib.Path(__file__).resolve().parent
RECORD = "sframe-coro record -F 1000 -o out.pb.gz"
# The same clock as ours. Where perf can use a hardware counter, that is its default.
PERF = "perf record -e task-clock:u -F 1000 --no-buildid-cache -o out.data"

# A command that ends in -p is given the process; any other, the program.
PROFILERS = {
    "record --sampler=bpf": f"{RECORD} --sampler=bpf --",
    "record --sampler=bpf -p": f"{RECORD} --sampler=bpf -p",
    "record --sampler=signal": f"{RECORD} --sampler=signal --",
    "record --sampler=ptrace -p": f"{RECORD} --sampler=ptrace -p",
    "perf record -g": f"{PERF} -g --",
    "perf record --call-graph dwarf": f"{PERF} --call-graph dwarf --",
}


def start(command: list[str], directory: str) -> subprocess.Popen[str]:
    return subprocess.Popen(command, cwd=directory, text=True, stdin=subprocess.PIPE,
                            stdout=subprocess.PIPE, stderr=subprocess.PIPE)


def wait_for_start(recorder: subprocess.Popen[str]) -> None:
    """It has attached once it sleeps until its next job."""
    place = pathlib.Path(f"/proc/{recorder.pid}/wchan")
    while recorder.poll() is None and not re.search("poll|sigtimedwait", place.read_text()):
        time.sleep(0.01)


def run(profiler: list[str], directory: str) -> tuple[float, str]:
    """The workload's time over that of its work alone, and what the profiler said."""
    attaches = profiler[-1:] == ["-p"]
    program = start(["./workload"] if attaches else [*profiler, "./workload"], directory)
    assert program.stdout
    program.stdout.readline()
    recorder = start([*profiler, str(program.pid)], directory) if attaches else None
    if recorder:
        wait_for_start(recorder)
    lap, said = program.communicate()
    if recorder:
        said = recorder.communicate()[1]
    if (recorder or program).returncode != 0:
        sys.exit(said)
    return float(lap), said


def measure(directory: str, rounds: int) -> None:
    slowdowns: dict[str, list[float]] = {name: [] for name in PROFILERS}
    rates: dict[str, list[int]] = {name: [] for name in PROFILERS}
    for _ in range(rounds):
        alone = run([], directory)[0]
        for name, command in PROFILERS.items():
            lap, said = run(command.split(), directory)
            slowdowns[name].append(100 * (lap / alone - 1))
            rates[name] += map(int, re.findall(r"(\d+) Hz reached", said))

    print(f"{'':32}{'slowdown':>9}{'quartiles':>16}{'rate':>9}")
    for name, values in slowdowns.items():
        low, median, high = statistics.quantiles(values, method="inclusive")
        rate = f"{statistics.median(rates[name]):.0f} Hz" if rates[name] else ""
        print(f"{name:32}{median:8.1f}%{low:7.1f} to{high:5.1f}%{rate:>9}")


def main() -> None:
    flag = subprocess.check_output(["sframe-coro", "flags"], text=True).strip()
    with tempfile.TemporaryDirectory() as directory:
        subprocess.run(["g++", "-std=c++20", "-O2", "-g", "-fno-omit-frame-pointer", flag,
                        f"-I{HERE.parent.parent}", HERE / "workload.cpp", "-o", "workload"],
                       cwd=directory, check=True)
        measure(directory, int(sys.argv[1]) if len(sys.argv) > 1 else 9)


if __name__ == "__main__":
    main()
