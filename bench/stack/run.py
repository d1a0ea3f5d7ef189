#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Times `sframe-coro stack` beside eu-stack and gdb, and on large heaps. Needs it on PATH."""
import os
import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Iterator

ROUNDS = 9
TASK_ROUNDS = 3
CHAINS = 100_000
HEAP_MIB = 1024
ALLOCATORS = {"glibc": "", "jemalloc": "libjemalloc.so.2", "tcmalloc": "libtcmalloc_minimal.so.4"}


class Server:
    def __init__(self, process: "subprocess.Popen[str]") -> None:
        self.process = process
        self.pid = str(process.pid)

    def longest_stop(self) -> float:
        """In milliseconds, since the last call."""
        assert self.process.stdin and self.process.stdout
        print(file=self.process.stdin, flush=True)
        return float(self.process.stdout.readline())


@contextmanager
def running(program: Path, *arguments: int, preload: str = "") -> Iterator[Server]:
    with subprocess.Popen([program, *map(str, arguments)], stdin=subprocess.PIPE, text=True,
                          stdout=subprocess.PIPE, env={"LD_PRELOAD": preload}) as process:
        server = Server(process)
        server.longest_stop()
        yield server


def measure(command: list[str]) -> tuple[float, float, str]:
    """Seconds, peak resident MiB, and the output."""
    environment = {**os.environ, "DEBUGINFOD_URLS": ""}
    started = time.perf_counter()
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                          env=environment) as process:
        assert process.stdout
        output = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    return time.perf_counter() - started, usage.ru_maxrss / 1024, output


def compare_threads(program: Path) -> None:
    print(f"64 threads, median of {ROUNDS}:\n{'':22}{'total ms':>10}{'stopped ms':>12}")
    with running(program, 64, 0, 0) as server:
        for name, command in {
            "sframe-coro stack": ["sframe-coro", "stack"],
            "eu-stack -i -s": ["eu-stack", "-i", "-s"],
            "gdb": ["gdb", "-nx", "-batch", "-ex", "thread apply all bt"],
        }.items():
            totals, stops = [], []
            for _ in range(ROUNDS):
                server.longest_stop()
                seconds, _, output = measure([*command, "-p", server.pid])
                copies = 62 if "(62 with this stack)" in output else 1
                assert output.count("wait_for_events") * copies >= 62 * 9, output
                totals.append(seconds * 1000)
                stops.append(server.longest_stop())
            print(f"{name:22}{statistics.median(totals):10.0f}{statistics.median(stops):12.1f}")


def list_tasks(program: Path) -> None:
    print(f"\n--tasks, {CHAINS} chains of 3 in {HEAP_MIB} MiB, median of {TASK_ROUNDS}:\n{'':10}"
          f"{'seconds':>9}{'stopped ms':>12}{'longest':>9}{'peak MiB':>10}")
    results: dict[str, list[tuple[float, float, float]]] = {name: [] for name in ALLOCATORS}
    with ExitStack() as stack:
        servers = {name: stack.enter_context(running(program, 2, CHAINS, HEAP_MIB, preload=preload))
                   for name, preload in ALLOCATORS.items()}
        for name, server in [*servers.items()] * TASK_ROUNDS:
            server.longest_stop()
            seconds, memory, output = measure(["sframe-coro", "stack", "--tasks", "-p", server.pid])
            assert f"\n{CHAINS} tasks" in output and "unconfirmed" not in output, output
            results[name].append((seconds, server.longest_stop(), memory))
    for name, rounds in results.items():
        seconds, stop, memory = map(statistics.median, zip(*rounds))
        longest = max(stop for _, stop, _ in rounds)
        print(f"{name:10}{seconds:9.2f}{stop:12.0f}{longest:9.0f}{memory:10.0f}")


def main() -> None:
    with tempfile.TemporaryDirectory() as directory:
        program = Path(directory) / "server"
        flag = subprocess.check_output(["sframe-coro", "flags"], text=True).strip()
        source = Path(__file__).with_name("server.cpp")
        subprocess.run(["g++", "-std=c++20", "-O2", "-g", flag, source, "-o", program], check=True)
        compare_threads(program)
        list_tasks(program)


if __name__ == "__main__":
    main()
