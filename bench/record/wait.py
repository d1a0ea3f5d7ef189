#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""What `sframe-coro record --wait -p` costs a busy server with 10,000 tasks in a 1 GiB heap.

It is measured twice: with the server and its client free to use every processor, and with both
kept off one processor that the recorder has to itself.

Needs g++, two processors, and sframe-coro on PATH. Usage: wait.py [ROUNDS]
"""
import os
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TASKS = 10_000
HEAP_MIB = 1024
PLAIN_SECONDS = 2
FIRST_SECONDS = 3  # of a recording, which begins by scanning all of memory
LATER_SECONDS = 3

Figures = tuple[float, float]  # requests a second, and the 99th percentile of latency


def measure(server: "subprocess.Popen[str]", seconds: float) -> Figures:
    assert server.stdin and server.stdout
    for pause in (0, seconds):
        time.sleep(pause)
        print(file=server.stdin, flush=True)
        throughput, latency = map(float, server.stdout.readline().split())
    return throughput, latency


def used_seconds(process: int) -> float:
    return int(Path(f"/proc/{process}/schedstat").read_text().split()[0]) / 1e9


def on_processors(processors: set[int]) -> list[str]:
    return ["taskset", "-c", ",".join(map(str, processors))]


def record(server: "subprocess.Popen[str]", profile: Path,
           processors: set[int]) -> tuple[Figures, Figures, float, str]:
    """The first and later figures, the recorder's later share of a processor, and its summary."""
    command = ["sframe-coro", "record", "--wait", "-o", str(profile), "-p", str(server.pid)]
    # As from another terminal. Linux may share out processors by session.
    with subprocess.Popen(on_processors(processors) + command, stderr=subprocess.PIPE, text=True,
                          start_new_session=True) as recorder:
        first = measure(server, FIRST_SECONDS)
        used = used_seconds(recorder.pid)
        later = measure(server, LATER_SECONDS)
        share = (used_seconds(recorder.pid) - used) / LATER_SECONDS
        recorder.send_signal(signal.SIGINT)
        said = recorder.communicate()[1]
    assert recorder.returncode == 0 and "serve;answer;read_request" in profile.read_text(), said
    return first, later, share, said


def change(figures: Figures, before: Figures, after: Figures) -> list[float]:
    return [200 * now / (one + other) - 100 for now, one, other in zip(figures, before, after)]


def compare(server: "subprocess.Popen[str]", profile: Path, rounds: int,
            processors: set[int]) -> None:
    changes: dict[str, list[list[float]]] = {f"first {FIRST_SECONDS} s": [], "after that": []}
    shares = []
    measure(server, 0)
    before = measure(server, PLAIN_SECONDS)
    for _ in range(rounds):
        first, later, share, said = record(server, profile, processors)
        after = measure(server, PLAIN_SECONDS)
        for results, figures in zip(changes.values(), (first, later)):
            results.append(change(figures, before, after))
        shares.append(share)
        before = after

    print(f"{said}\nunprofiled: {before[0]:.0f} requests a second, 99% within {before[1]:.0f} us")
    print(f"median (and range) of {rounds}:\n{'':12}{'throughput':28}99th percentile")
    for name, results in changes.items():
        print(f"{name:12}" + "".join(
            f"{statistics.median(each):+.1f}% ({min(each):+.1f} to {max(each):+.1f})".ljust(28)
            for each in zip(*results)))
    print(f"the recorder then uses {100 * statistics.median(shares):.1f}% of a processor")


def main() -> None:
    rounds = int(sys.argv[1]) if sys.argv[1:] else 5
    every = os.sched_getaffinity(0)
    spare = {max(every)}
    with tempfile.TemporaryDirectory() as directory:
        program = Path(directory) / "server"
        flag = subprocess.check_output(["sframe-coro", "flags"], text=True).strip()
        source = Path(__file__).with_name("server.cpp")
        subprocess.run(["g++", "-std=c++20", "-O2", "-g", flag, source, "-o", program], check=True)
        for name, for_server, for_recorder in (("shared processors", every, every),
                                               ("a spare processor", every - spare, spare)):
            command = on_processors(for_server) + [str(program), str(TASKS), str(HEAP_MIB)]
            print(f"With {name}:")
            with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
                                  text=True) as server:
                compare(server, Path(directory) / "out.folded", rounds, for_recorder)


if __name__ == "__main__":
    main()
