#!/usr/bin/env python3
# SPDX-License-Identifier: GPL-3.0-or-later
"""Adds up the oracle's findings for each PROGRAM, which are in PROGRAM.findings.

Prints a line for each kind of wrong frame in each function, then the figures as "name: value". An
address counts as whole only if the chain was whole every time that it ran.
"""
import argparse
import json
import os
import subprocess
from collections import Counter, defaultdict
from dataclasses import dataclass
from pathlib import Path

OUTSIDE_THE_PROGRAM = 1 << 32


@dataclass
class Finding:
    kind: str
    text: str
    address: int
    function: int
    line: int
    count: int


@dataclass
class Place:
    function: str  # without its parameters, so a coroutine's ramp and clones share it
    line: int  # in that function itself; 0 if there is none


def read_findings(program: str) -> list[Finding]:
    rows = map(str.split, Path(f"{program}.findings").read_text().splitlines())
    return [Finding(kind, text, *(int(number, 0) for number in numbers))
            for kind, text, *numbers in rows]


def symbolize(program: str, addresses: set[int]) -> dict[int, Place]:
    inside = [address for address in addresses if 0 < address < OUTSIDE_THE_PROGRAM]
    answers = subprocess.check_output(["llvm-symbolizer-19", "--output-style=JSON", "-e", program],
                                      input="".join(f"{address:#x}\n" for address in inside),
                                      text=True)
    places = defaultdict(lambda: Place("?", 0))
    for address, answer in zip(inside, answers.splitlines()):
        outermost = json.loads(answer)["Symbol"][-1]
        places[address] = Place(outermost["FunctionName"].split("(")[0], outermost["Line"])
    return places


class Summary:
    def __init__(self) -> None:
        self.outcomes: dict[str, Counter[str]] = defaultdict(Counter)
        self.wrong: list[str] = []
        self.shortfalls: list[str] = []

    def add(self, program: str) -> None:
        findings = read_findings(program)
        places = symbolize(program, {address for finding in findings for address in
                                     (finding.address, finding.address - 1, finding.function)})
        name = os.path.basename(program)
        for finding in findings:
            if finding.kind == "step":
                self.outcomes["steps"][finding.text] += finding.count
        self.add_faults(name, [finding for finding in findings if finding.kind == "wrong"], places)
        self.add_addresses(name, "instruction", findings)
        self.add_addresses(name, "call-site", findings)
        self.add_awaits(name, [finding for finding in findings if finding.kind == "await"], places)

    def add_faults(self, name: str, findings: list[Finding], places: dict[int, Place]) -> None:
        alike = defaultdict(list)
        for finding in findings:
            alike[finding.text, places[finding.address].function].append(finding)
        for (fault, function), group in alike.items():
            first = min(group, key=lambda finding: finding.address)
            self.wrong.append(f"{name}: {fault} in {function}, "
                              f"{sum(finding.count for finding in group)} times, as at "
                              f"{first.address:#x} when stopped at {first.function:#x}")

    def add_addresses(self, name: str, kind: str, findings: list[Finding]) -> None:
        seen = defaultdict(set)
        for finding in findings:
            if finding.kind == kind:
                seen[finding.address].add(finding.text)
        for address, outcomes in sorted(seen.items()):
            shortfalls = outcomes - {"whole", "unwinds"}
            if shortfalls and "unwinds" not in outcomes:
                self.outcomes[f"{kind}s"][min(shortfalls)] += 1
                self.shortfalls.append(f"{name}: {kind} {address:#x}: {min(shortfalls)}")
            elif "unwinds" not in outcomes:
                self.outcomes[f"{kind}s"]["whole"] += 1

    def add_awaits(self, name: str, findings: list[Finding], places: dict[int, Place]) -> None:
        points = {(finding.function, finding.line, finding.address) for finding in findings}
        for resume, line, pc in sorted(points):
            given = places[pc - 1]
            what = f"{name}: co_await on line {line} of {places[resume].function}, given as {pc:#x}"
            if pc != 0 and given.function != places[resume].function:
                self.wrong.append(f"{what}, which is in {given.function}")
            elif line == 0:
                continue
            elif given.line == line:
                self.outcomes["resume-points"]["whole"] += 1
            elif places[resume].line != 0:
                self.outcomes["resume-points"]["wrong-line" if pc != 0 else "missing"] += 1
                self.shortfalls.append(f"{what} on line {given.line}")

    def print_figures(self) -> None:
        print(f"wrong: {len(self.wrong)}")
        steps = self.outcomes["steps"]
        print(f"stepped-in-unwinder: {steps.pop('unwinds', 0)}")
        print(f"stack-rewritten: {steps.pop('stack-rewritten', 0)}")
        print(f"at-an-earlier-await: {steps.pop('earlier-await', 0)}")
        print(f"stepped: {steps.total()}")
        del steps["no-awaiter"]
        for kind, outcomes in self.outcomes.items():
            total = outcomes.total()
            rest = ", ".join(f"{count} {outcome}" for outcome, count in outcomes.most_common()
                             if outcome != "whole")
            if total > 0:
                print(f"{kind}: {100 * outcomes['whole'] / total:.2f} % of {total} ({rest})")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("programs", nargs="+", metavar="PROGRAM")
    parser.add_argument("--shortfalls", action="store_true",
                        help="list each short trace and wrong line too")
    arguments = parser.parse_args()
    summary = Summary()
    for program in arguments.programs:
        summary.add(program)
    for line in summary.wrong + (summary.shortfalls if arguments.shortfalls else []):
        print(line)
    summary.print_figures()


if __name__ == "__main__":
    main()
